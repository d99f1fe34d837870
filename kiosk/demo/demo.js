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

for (const button of document.querySelectorAll("[data-hand]")) {
  button.addEventListener("click", async () => {
    const hand = `hands/${button.dataset.hand}`;
    const { placement } = await (await fetch(hand, { method: "POST" })).json();
    glass.src = `${hand}?placement=${placement}`;
  });
}

look();
