// Shows what the daemon says, and sends it touches, IDs and PINs. It decides nothing.
import { Keypad, keyOf } from "./keypad.js";
import { play } from "./sound.js";

const SILENCE_MS = 4000; // the daemon speaks every second
const RECONNECT_MS = 1000;
const LANGUAGE_MS = 20000; // with nobody at the door for this long, the screen is back in its first language
const BOUNCE_MS = 1000; // a second press of the arrow within this time is a slip
const ARROW_PIXELS = 60;
const ADMITTED = ["welcome", "recorded"];
const IN_USE = ["place_hand", "scanning", "checking", "enter_pin", "enrolling"];
const ICONS = {
  welcome: "check", recorded: "check", unlocked: "unlock", retry: "again", refused: "cross", wait: "clock",
  checking: "clock", lockdown: "lock", out_of_service: "alert", typing_pin: "keypad", enter_pin: "keypad",
};
const GONE = { state: "out_of_service", clock: "" };

const element = (id) => document.getElementById(id);
const { edition, languages } = JSON.parse(element("page").textContent);
const keypad = new Keypad({ changed: draw, sendId, sendPin });
let language = languages[0];
let languageLapse;
let screen = GONE;
let seenAttempt = null; // the outcome that was on show at the last key
let checking = null; // a PIN that was sent, until its outcome is shown
let pinSentAt = -Infinity;
let arrow = { at: -Infinity }; // when and where it was last tapped

// What is shown

function stage() {
  const { labels } = language;
  if (screen === GONE) return { state: screen.state, title: labels.out_of_service, message: `${labels.gone} ${labels.ask}` };
  if (checking) return { state: "checking", title: labels.checking, message: "" };
  const isNews = screen.attempt && screen.attempt !== seenAttempt; // an outcome is never hidden
  if (keypad.forPin && !isNews && !screen.awaits_pin) {
    return { state: "typing_pin", title: labels.id_and_pin, message: labels.how_to_type };
  }
  return { state: screen.state, ...screen.words[language.code] };
}

function draw() {
  const { state, title, message } = stage();
  const { entry } = keypad;
  const { labels } = language;
  const heldId = entry ? entry.id : screen.held_id;

  Object.assign(document.documentElement, { lang: language.code, dir: language.direction });
  document.querySelector(".screen").dataset.state = state;
  for (const icon of document.querySelectorAll(".halo .icon")) {
    icon.classList.toggle("shown", icon.classList.contains(ICONS[state] ?? "hand"));
  }
  for (const label of document.querySelectorAll("[data-label]")) write(label, labels[label.dataset.label]);
  for (const button of document.querySelectorAll("button[lang]")) button.ariaPressed = button.lang === language.code;
  write(element("title"), title);
  write(element("message"), message);
  write(element("clock"), screen.clock);
  write(element("prompt"), entry?.asks === "pin" ? labels.your_pin : labels.your_id);
  write(element("typed").firstChild, keypad.shown);
  write(element("held-id").firstChild, keypad.showId(heldId ?? ""));
  element("progress").value = screen.progress ?? 0;

  const visible = {
    unlocked: screen.unlocked && state !== "unlocked",
    progress: state === "scanning",
    held: heldId,
    keypad: entry || (screen.takes_id && !heldId && !["scanning", "checking"].includes(state)),
    scan: canScan(),
    "use-pin": screen.takes_pin && !keypad.forPin && !checking,
    cancel: entry || heldId,
  };
  for (const [id, isVisible] of Object.entries(visible)) element(id).hidden = !isVisible;
}

function write(where, text) {
  if (where.textContent !== text) where.textContent = text; // or a screen reader repeats it
}

function canScan() {
  return screen.can_scan && !keypad.entry && !checking && !ADMITTED.includes(screen.state);
}

function speak(chosen) {
  language = chosen;
  clearTimeout(languageLapse);
  if (chosen !== languages[0]) languageLapse = setTimeout(() => speak(languages[0]), LANGUAGE_MS);
  draw();
}

// What the daemon says

function show(next) {
  if (next !== GONE && next.edition !== edition) return location.reload();
  const before = screen;
  const isOutcome = next.attempt && next.attempt !== before.attempt;
  screen = next;
  if (before !== GONE && (isOutcome || (!next.attempt && next.state !== before.state))) play(next.state);
  keypad.follow(before, next);
  if (checking && isOutcome) {
    checking = null;
    if (["refused", "wait"].includes(next.state)) keypad.offerAnotherTry(next);
  }
  const hasGoneIn = ADMITTED.includes(before.state) && !next.attempt && !IN_USE.includes(next.state) && !keypad.entry;
  if (hasGoneIn) speak(languages[0]);
  else if (isOutcome || IN_USE.includes(next.state)) speak(language);
  else draw();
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
  return fetch(path, { method: "POST", body: new URLSearchParams(fields) }).catch(() => show(GONE));
}

function sendId(id) {
  send("id", { id });
}

async function sendPin(id, pin) {
  const mine = (checking = {});
  pinSentAt = performance.now();
  await send("pin", id ? { id, pin } : { pin });
  setTimeout(() => {
    if (checking === mine) checking = null; // no outcome came, as when the request itself was refused
    draw();
  }, BOUNCE_MS);
}

function press(key) {
  seenAttempt = screen.attempt;
  if (keypad.press(key, screen) && key !== "Enter") play("key");
}

function scan() {
  if (canScan() && performance.now() - pinSentAt > BOUNCE_MS) send("touch");
}

function changeCourse(change) {
  seenAttempt = screen.attempt;
  change();
  send("cancel");
}

const BUTTONS = {
  "use-pin": () => changeCourse(() => keypad.usePin(screen)),
  "not-me": () => changeCourse(() => keypad.forgetId()),
  cancel: () => changeCourse(() => keypad.clear()),
};

document.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
  const button = target.closest("button");
  const key = button?.dataset.key;
  // The arrow may vanish when it is tapped, and a second tap must not go to whatever takes its place.
  if (!key && performance.now() - arrow.at < BOUNCE_MS && Math.hypot(x - arrow.x, y - arrow.y) < ARROW_PIXELS) return;
  if (key === "Enter") arrow = { at: performance.now(), x, y };
  speak(languages.find(({ code }) => code === button?.lang) ?? language);
  if (key) press(key);
  else if (!button?.lang) (BUTTONS[button?.id] ?? scan)();
});

// A card reader is a keyboard that types an ID and Enter. That Enter must not press whatever was touched last.
document.addEventListener("mousedown", (event) => event.preventDefault());
document.addEventListener("keydown", (event) => {
  const key = keyOf(event);
  const isGo = key === "Enter" || key === " ";
  if (!key || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isGo && document.activeElement.matches("button")) return;
  event.preventDefault();
  document.activeElement.blur();
  speak(language);
  if (key === "Escape") BUTTONS.cancel();
  else if (!isGo || keypad.entry) press(key);
  else if (!event.repeat) scan();
});
document.addEventListener("contextmenu", (event) => event.preventDefault());

listen();
