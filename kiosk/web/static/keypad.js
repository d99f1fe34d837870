// What is being typed at the door, and for whom. A `screen` is what the daemon last said.
const ABANDONED_MS = 20000; // after which half an entry is wiped, so that the next person cannot finish it
const MOMENTUM_MS = 2000; // for which someone may type on without seeing that the screen has changed
const MAX_TYPED = 64;
const LIKE_A_PIN = /^\d{6,12}$/;

const dots = (text) => "•".repeat(text.length);

export class Keypad {
  // null, or { asks: "id", thenPin, masked, typed }, or { asks: "pin", id, typed } with no id after a hand
  entry = null;
  #on;
  #abandonment;
  #maskUntil = -Infinity;
  #veiled = null; // an ID that may have been meant as a PIN

  constructor(on) {
    this.#on = on;
  }

  get forPin() {
    return this.entry?.asks === "pin" || Boolean(this.entry?.thenPin);
  }

  get shown() {
    const { asks, masked, typed = "" } = this.entry ?? {};
    return asks === "pin" || masked ? dots(typed) : typed;
  }

  showId(id) {
    return id === this.#veiled ? dots(id) : id;
  }

  // Returns whether the key was taken.
  press(key, screen) {
    const entry = this.entry ?? this.#begin(screen);
    if (!entry || (key === "Enter" && !entry.typed)) return false;
    const { typed = "" } = entry;
    if (key === "Enter") this.#enter();
    else this.#ask({ ...entry, typed: key === "Backspace" ? typed.slice(0, -1) : (typed + key).slice(0, MAX_TYPED) });
    return true;
  }

  usePin(screen) {
    const id = this.entry ? this.#typedId() : screen.held_id;
    this.#ask(id ? { asks: "pin", id } : { asks: "id", thenPin: true });
  }

  // Whoever failed will type an ID and then a PIN, which must not be taken for a second ID.
  offerAnotherTry(screen) {
    if (screen.takes_id && screen.takes_pin) this.#ask({ typed: this.entry?.typed ?? "", asks: "id", thenPin: true });
  }

  forgetId() {
    this.#ask(this.forPin ? { asks: "id", thenPin: true } : null);
  }

  clear() {
    this.#ask(null);
  }

  // An entry that the door would no longer take is dropped.
  follow(before, screen) {
    if (screen.awaits_pin && screen.attempt !== before.attempt) return this.#ask({ asks: "pin" });
    if (!this.entry) return;
    const afterHand = this.entry.asks === "pin" && !this.entry.id;
    if (afterHand ? screen.awaits_pin : this.forPin ? screen.takes_pin : screen.takes_id) return;
    if (this.forPin) this.#maskUntil = performance.now() + MOMENTUM_MS;
    this.clear();
  }

  #begin(screen) {
    if (screen.awaits_pin) return { asks: "pin" };
    // While an ID is held, this is either the next person's ID or the PIN of someone who did not ask to use one.
    const masked = Boolean(screen.held_id) || performance.now() < this.#maskUntil;
    if (screen.takes_id) return { asks: "id", masked };
    return screen.takes_pin ? { asks: "id", thenPin: true, masked } : null;
  }

  #enter() {
    const { asks, id, typed, thenPin } = this.entry;
    if (asks === "pin") {
      this.#maskUntil = -Infinity;
      this.#on.sendPin(id, typed);
    } else if (thenPin) {
      return this.#ask({ asks: "pin", id: this.#typedId() });
    } else {
      this.#maskUntil = performance.now() + MOMENTUM_MS;
      this.#on.sendId(this.#typedId());
    }
    this.clear();
  }

  #typedId() {
    const { typed, masked } = this.entry;
    this.#veiled = masked && LIKE_A_PIN.test(typed) ? typed : null;
    return typed;
  }

  #ask(entry) {
    this.entry = entry && { typed: "", ...entry };
    clearTimeout(this.#abandonment);
    if (entry) this.#abandonment = setTimeout(() => this.clear(), ABANDONED_MS);
    this.#on.changed();
  }
}

// A badge reader presses a US keyboard's digit keys, which under AZERTY would type &é"'( for 12345.
export function keyOf({ code, key }) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(code)?.[1];
  return digit ?? (key.length === 1 || ["Enter", "Backspace", "Escape"].includes(key) ? key : null);
}
