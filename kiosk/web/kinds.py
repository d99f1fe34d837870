"""What the desk calls each kind of event, and how it groups them."""

from dataclasses import dataclass

from enrollment.log.alarming import ALARMS
from enrollment.log.catalogue import Action, Kind, Outcome

TURNED_AWAY = (Outcome.REFUSED, Outcome.NO_MATCH, Outcome.AMBIGUOUS, Outcome.WRONG_PIN, Outcome.DELAYED)
PUNCHES = (Kind.PUNCHED_IN, Kind.PUNCHED_OUT, Kind.PUNCHED)
UNLOCKS = (Kind.UNLOCKED, Kind.RELOCKED, Action.ORDER_SENT, Kind.ORDER_EXPIRED)
GAPS = (Kind.WENT_OFFLINE, Kind.UNCLEAN_STOP, Kind.EVENTS_MISSING)
FAULTS = (Outcome.OUT_OF_SERVICE, Kind.RELAY_FAILED, Kind.RELAY_WITHHELD, Kind.FAULT, *GAPS)
STAFF_ACTIONS = tuple(Action)
AT_THE_DOOR = (Outcome.GRANTED, *TURNED_AWAY, *ALARMS, *FAULTS, Kind.UNLOCKED, Kind.RELOCKED)

# The choices of the log's filter, by their word in its address.
CHOICES: dict[str, tuple[str, tuple[str, ...]]] = {
    "": ("Everything", ()),
    "attempts": ("Every attempt", tuple(Outcome)),
    "granted": ("Let in", (Outcome.GRANTED,)),
    "refused": ("Turned away", TURNED_AWAY),
    "retry": ("Asked to try again", (Outcome.RETRY,)),
    "alarms": ("Alarms", ALARMS),
    "door": ("Opened, closed, exit button", (Kind.DOOR_OPENED, Kind.DOOR_CLOSED, Kind.EXIT_PRESSED)),
    "unlocks": ("Unlocks and orders", UNLOCKS),
    "punches": ("Punches", PUNCHES),
    "faults": ("Faults", (*FAULTS, Kind.RECOVERED, Kind.BACK_ONLINE)),
    "staff": ("Staff actions", STAFF_ACTIONS),
}
WORDS: dict[str, str] = {
    Outcome.GRANTED: "Let in",
    Outcome.NO_MATCH: "Not recognised",
    Outcome.AMBIGUOUS: "Matched two people",
    Outcome.RETRY: "Asked to try again",
    Outcome.WRONG_PIN: "Wrong PIN",
    Outcome.PIN_NEEDED: "Hand passed, PIN asked for",
    Kind.PIN_GUESSING: "PIN guessing",
    Action.DURESS_PIN_SET: "Duress PIN set",
    Action.DURESS_PIN_REMOVED: "Duress PIN removed",
    Action.PIN_SET: "PIN set",
    Action.PIN_REMOVED: "PIN removed",
    Action.LOCKDOWN_OFF: "Lockdown lifted",
}


@dataclass(frozen=True)
class Look:
    words: str
    tone: str
    icon: str


def look(kind: str) -> Look:
    words = WORDS.get(kind) or kind.replace("_", " ").capitalize()
    if kind == Outcome.GRANTED:
        return Look(words, "good", "check")
    if kind in TURNED_AWAY:
        return Look(words, "bad", "cross")
    if kind in (*ALARMS, *FAULTS, Action.LOGIN_FAILED):
        return Look(words, "warn", "alert")
    return Look(words, "plain", "person" if kind in STAFF_ACTIONS else "dot")
