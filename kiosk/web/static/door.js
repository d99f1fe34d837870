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
  checking: ["clock", "Checking"],
  enter_pin: ["keypad", "Now your PIN"],
  unlocked: ["check", "Unlocked"],
  welcome: ["check", "Welcome"],
  retry: ["again", "Try again"],
  refused: ["cross", "No entry"],
  wait: ["clock", "Please wait"],
  enrolling: ["hand", "Enrolment"],
  lockdown: ["lock", "Lockdown"],
  out_of_service: ["alert", "Out of service"],
  typing_pin: ["keypad", "ID and PIN"],
};
const TYPING_PIN = { state: "typing_pin", message: "Type, then press the arrow." };
const GONE = { state: "out_of_service", message: "The kiosk does not answer. Please ask at the desk.", clock: "" };

const element = (id) => document.getElementById(id);
let screen = GONE;
let entry = null; // what the keypad is asking for: { asks: "id" | "pin", typed, id, wantsPin, after }
let claimed = ""; // the ID that a hand is awaited for
let abandonment;

// What is shown

function draw() {
  const forPin = entry?.asks === "pin" || Boolean(entry?.wantsPin);
  const interrupted = screen.attempt && screen.attempt !== entry?.after; // an outcome is never hidden
  const { state, name, message } = forPin && !interrupted ? TYPING_PIN : screen;
  const [symbol, title] = LOOKS[state];

  document.querySelector(".screen").dataset.state = state;
  for (const icon of document.querySelectorAll(".halo .icon")) {
    icon.classList.toggle("shown", icon.classList.contains(symbol));
  }
  write("title", title);
  write("message", name || (message === `${title}.` ? "" : message));
  write("clock", screen.clock);
  write("prompt", entry?.asks === "pin" ? "Your PIN" : "Your ID");
  write("typed", entry?.asks === "pin" ? "•".repeat(entry.typed.length) : (entry?.typed ?? ""));
  element("keypad").hidden = !entry && !(takesId() && !awaitsHand() && state !== "scanning");
  element("scan").hidden = !canScan();
  element("use-pin").hidden = !screen.pin_works || forPin || state === "welcome";
  element("cancel").hidden = !entry && !awaitsHand();
}

function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text; // or a screen reader repeats it
}

function takesId() {
  return screen.needs_id && screen.pin_works && !["enrolling", "out_of_service"].includes(screen.state);
}

function awaitsHand() {
  return screen.state === "place_hand" || (screen.state === "retry" && claimed !== "");
}

function canScan() {
  return !entry && (screen.needs_id ? awaitsHand() : ["ready", "retry", "refused"].includes(screen.state));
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
  entry = next && { ...next, after: screen.attempt };
  clearTimeout(abandonment);
  abandonment = setTimeout(() => entry && ask(null), ABANDONED_MS);
  draw();
}

function press(key) {
  if (!screen.pin_works) return;
  const current = entry ?? { asks: "id", typed: "", wantsPin: !takesId() };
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
