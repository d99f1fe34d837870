import { keyOf } from "/door/static/keypad.js";

const LOOK_MS = 200;
const [glass, lock, verdict] = ["glass", "lock", "verdict"].map((id) => document.getElementById(id));

function write(element, text) {
  if (element.textContent !== text) element.textContent = text; // or a screen reader repeats it
}

async function look() {
  try {
    const state = await (await fetch("state")).json();
    lock.className = state.unlocked ? "good" : "plain";
    write(lock, state.unlocked ? "Unlocked" : "Locked");
    write(verdict, state.verdict && `Last attempt. ${state.verdict}`);
    setTimeout(look, LOOK_MS);
  } catch {
    write(verdict, "The demo has ended.");
  }
}

// One hand lies on the glass at a time, so of several quick clicks only the last is laid after the first.
let wanted = null;
let laying = false;

async function lay(name) {
  wanted = name;
  if (laying) return;
  laying = true;
  try {
    while (wanted) {
      const hand = `hands/${wanted}`;
      wanted = null;
      const { placement } = await (await fetch(hand, { method: "POST" })).json();
      glass.src = `${hand}?placement=${placement}`;
    }
  } finally {
    laying = false;
  }
}

for (const button of document.querySelectorAll("[data-hand]")) {
  button.addEventListener("mousedown", (event) => event.preventDefault()); // or Enter would lay it again
  button.addEventListener("click", () => lay(button.dataset.hand));
}

// Digits are meant for the door's keypad, and so is whatever follows them.
document.addEventListener("keydown", (event) => {
  const key = keyOf(event);
  if (!/\d/.test(key) || event.ctrlKey || event.metaKey || event.altKey) return;
  const door = document.querySelector("iframe").contentWindow;
  event.preventDefault();
  door.focus();
  door.document.dispatchEvent(new KeyboardEvent("keydown", { key }));
});

look();
