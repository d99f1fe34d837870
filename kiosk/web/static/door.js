// Shows what the daemon says, and sends it touches, IDs and PINs. It decides nothing.
import { play } from "./sound.js";

const SILENCE_MS = 4000; // the daemon speaks every second
const RECONNECT_MS = 1000;
const ABANDONED_MS = 20000; // after which half an entry is wiped, so that the next person cannot finish it
const MAX_TYPED = 64;
const LOOKS = {
  ready: ["hand", "Ready"],
  place_hand: ["hand", "Now your hand"],
  scanning: ["hand", "Hold still"],
  welcome: ["check", "Welcome"],
  retry: ["again", "Try again"],
  refused: ["cross", "No entry"],
  wait: ["clock", "Please wait"],
  enrolling: ["hand", "Enrolment"],
  lockdown: ["lock", "Lockdown"],
  out_of_service: ["alert", "Out of service"],
};
const GONE = { state: "out_of_service", message: "The kiosk does not answer. Please ask at the desk.", clock: "" };

const element = (id) => document.getElementById(id);
let screen = GONE;
let entry = null; // what the keypad is asking for: { asks: "id" | "pin", typed, id, wantsPin }
let claimed = ""; // the ID that a hand is awaited for
let abandonment;

// What is shown

function draw() {
  const { state, needs_id: needsId, pin_works: pinWorks } = screen;
  const asksId = needsId && state === "ready";
  const [symbol, title] = entry?.asks === "pin" || entry?.wantsPin ? ["keypad", "ID and PIN"] : LOOKS[state];
  const said = screen.message === `${title}.` ? "" : screen.message;
  const ownWords = symbol === "keypad";

  document.querySelector(".screen").dataset.state = ownWords ? "ready" : state;
  for (const icon of document.querySelectorAll(".halo .icon")) icon.classList.toggle("shown", icon.matches(`.${symbol}`));
  write("title", title);
  write("message", ownWords ? "Type, then press the arrow." : screen.name || said);
  write("clock", screen.clock);
  write("prompt", entry?.asks === "pin" ? "Your PIN" : "Your ID");
  write("typed", entry?.asks === "pin" ? "•".repeat(entry.typed.length) : (entry?.typed ?? ""));
  element("keypad").hidden = !entry && !asksId;
  element("scan").hidden = !canScan();
  element("use-pin").hidden = !pinWorks || ownWords || ["welcome", "scanning"].includes(state);
  element("cancel").hidden = !entry && state !== "place_hand";
}

function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text; // or a screen reader repeats it
}

function canScan() {
  const states = screen.needs_id ? ["place_hand", "retry"] : ["ready", "retry", "refused"];
  return !entry && states.includes(screen.state);
}

// What the daemon says

function show(next) {
  const isNews = next.attempt ? next.attempt !== screen.attempt : next.state !== screen.state;
  if (isNews && screen !== GONE) play(next.state);
  if (!next.pin_works) entry = null;
  if (!["place_hand", "scanning", "retry"].includes(next.state) && isNews) claimed = "";
  screen = next;
  draw();
}

function listen() {
  const source = new EventSource("events");
  let silence = setTimeout(lost, SILENCE_MS);
  function lost() {
    clearTimeout(silence);
    source.close();
    show(GONE);
    setTimeout(listen, RECONNECT_MS);
  }
  source.onerror = lost;
  source.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(lost, SILENCE_MS);
    show(JSON.parse(data));
  };
}

// What the person does

function send(path, fields = {}) {
  fetch(path, { method: "POST", body: new URLSearchParams(fields) }).catch(() => show(GONE));
}

function ask(next) {
  entry = next;
  clearTimeout(abandonment);
  abandonment = setTimeout(() => entry && ask(null), ABANDONED_MS);
  draw();
}

function handsWork() {
  const busy = screen.state === "enrolling" || (screen.state === "out_of_service" && !screen.attempt);
  return screen.needs_id && !busy;
}

function press(key) {
  if (!screen.pin_works) return;
  const current = entry ?? { asks: "id", typed: "", wantsPin: !handsWork() };
  const { asks, typed, id, wantsPin } = current;
  if (key !== "Enter") {
    play("key");
    ask({ ...current, typed: key === "Backspace" ? typed.slice(0, -1) : (typed + key).slice(0, MAX_TYPED) });
  } else if (!typed) {
    scan();
  } else if (asks === "pin") {
    send("pin", { id, pin: typed });
    ask(null);
  } else if (wantsPin) {
    ask({ asks: "pin", typed: "", id: typed });
  } else {
    claimed = typed;
    send("id", { id: typed });
    ask(null);
  }
}

function scan() {
  if (canScan()) send("touch");
}

function usePin() {
  const id = entry?.typed || claimed;
  ask(id ? { asks: "pin", typed: "", id } : { asks: "id", typed: "", wantsPin: true });
  claimed = "";
  send("cancel");
}

function cancel() {
  claimed = "";
  send("cancel");
  ask(null);
}

const BUTTONS = { "use-pin": usePin, cancel };

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.key) press(button.dataset.key);
  else (BUTTONS[button?.id] ?? scan)();
});

// A card reader is a keyboard that types an ID and Enter. That Enter must not press whatever was touched last.
document.addEventListener("mousedown", (event) => event.preventDefault());
document.addEventListener("keydown", (event) => {
  const { key } = event;
  const onButton = document.activeElement.matches("button");
  if (event.ctrlKey || event.metaKey || event.altKey || (onButton && ["Enter", " "].includes(key))) return;
  if (key === "Escape") cancel();
  if (key.length > 1 && key !== "Enter" && key !== "Backspace") return;
  event.preventDefault();
  document.activeElement.blur();
  press(key === " " && !entry ? "Enter" : key);
});
document.addEventListener("contextmenu", (event) => event.preventDefault());

listen();
