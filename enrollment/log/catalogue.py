"""Every kind of event that the log knows, and every reason for one.

The values are codes. They are stored, signed and published, so a released one never changes. A new event or
reason is one line here. Staff see the codes as they are; the door screen has words of its own for each.
"""

from enum import StrEnum, auto


class Outcome(StrEnum):
    """How an attempt ended. Each hand, PIN or order to open has exactly one such event."""

    GRANTED = auto()
    PIN_NEEDED = auto()  # the hand passed; its PIN, if one is typed, brings a second outcome
    REFUSED = auto()  # by policy: who it was is not in doubt
    NO_MATCH = auto()
    AMBIGUOUS = auto()
    WRONG_PIN = auto()
    DELAYED = auto()  # too many failures on this typed ID, or at this keypad
    RETRY = auto()
    OUT_OF_SERVICE = auto()


class Kind(StrEnum):
    """What else happens at a door."""

    RELAY_CONFIRMED = auto()
    RELAY_UNCONFIRMED = auto()
    RELAY_FAILED = auto()
    RELAY_WITHHELD = auto()  # a logged grant grew too old, or a lockdown began, before the pulse
    DOOR_OPENED = auto()
    DOOR_CLOSED = auto()
    DOOR_FORCED = auto()
    DOOR_HELD_OPEN = auto()
    EXIT_PRESSED = auto()
    FAULT = auto()
    RECOVERED = auto()
    STARTED = auto()
    STOPPED = auto()
    RELOADED = auto()
    UNCLEAN_STOP = auto()  # found at the next start; the events of the last moment may be missing
    EVENTS_MISSING = auto()
    WENT_OFFLINE = auto()
    BACK_ONLINE = auto()
    DURESS = auto()
    PIN_GUESSING = auto()
    DOOR_REGISTERED = auto()  # a kiosk has taken the door's name
    DOOR_SILENT = auto()
    DOOR_BACK = auto()
    ORDER_EXPIRED = auto()
    ORDER_FORGED = auto()
    UNLOCKED = auto()  # on purpose, and for longer than a pulse
    RELOCKED = auto()
    PUNCHED_IN = auto()
    PUNCHED_OUT = auto()
    PUNCHED = auto()  # at a station that was given no direction


class Action(StrEnum):
    """What staff and retention did. A change and its event commit together."""

    PERSON_ADDED = auto()
    PERSON_EDITED = auto()
    PERSON_DROPPED = auto()  # by a restore
    SUSPENDED = auto()
    RESUMED = auto()
    PIN_SET = auto()
    PIN_REMOVED = auto()
    DURESS_PIN_SET = auto()
    DURESS_PIN_REMOVED = auto()
    DELAY_CLEARED = auto()
    ENROLLED = auto()
    HANDS_DESTROYED = auto()
    ERASED = auto()
    REASON_REDACTED = auto()
    DATA_EXPORTED = auto()
    ROSTER_IMPORTED = auto()
    ROSTER_TERM_FORGOTTEN = auto()
    ROSTER_EXPORTED = auto()
    EVENTS_EXPORTED = auto()
    RULES_CHANGED = auto()
    LOCKDOWN_ON = auto()
    LOCKDOWN_OFF = auto()
    ORDER_SENT = auto()
    UNLOCK_HOURS_SET = auto()
    DOOR_FORGOTTEN = auto()
    ALARM_ACKNOWLEDGED = auto()
    ATTENDANCE_EXPORTED = auto()
    STAFF_ADDED = auto()
    STAFF_RESET = auto()
    STAFF_REMOVED = auto()
    TOKEN_ADDED = auto()
    TOKEN_REVOKED = auto()
    LOGGED_IN = auto()
    LOGIN_FAILED = auto()
    HOLD_PLACED = auto()
    HOLD_RELEASED = auto()
    EVENTS_EXPIRED = auto()
    CLOCK_CONFIRMED = auto()
    KEY_ROTATED = auto()
    BACKED_UP = auto()
    RESTORED = auto()


KINDS = (*Outcome, *Kind, *Action)


class Reason(StrEnum):
    """Why an event happened. A count or a device's own message goes beside it, in the event's detail."""

    # How someone was let in, or out.
    HAND = "hand"
    ID_AND_HAND = "ID and hand"
    PIN = "PIN"
    HAND_AND_PIN = "hand and PIN"
    OPENED_BY_STAFF = "opened by staff"
    EXIT_BUTTON = "exit button"
    EXIT_HANDLE = "from inside"

    # Why a door was unlocked on purpose, and why that ended, if not by a lockdown or a fault.
    BY_STAFF = "by staff"
    UNLOCK_HOURS = "unlock hours"
    HOURS_CHANGED = "unlock hours changed"
    TIME_UP = "time was up"
    KIOSK_STOPPED = "kiosk stopped"

    # The rule that barred a known person.
    LOCKDOWN = "lockdown"
    ERASED = "erased"
    SUSPENDED = "suspended"
    NOT_THIS_DOOR = "not this door"
    CLOCK_WRONG = "clock wrong"
    NOT_YET_VALID = "not yet valid"
    EXPIRED = "expired"
    OUTSIDE_HOURS = "outside hours"
    HOLIDAY = "holiday"

    # Why someone was not recognised.
    UNKNOWN_ID = "unknown ID"
    NOT_THEIR_PIN = "not their PIN"
    HAS_NO_PIN = "has no PIN"
    NOT_THEIR_HAND = "not the ID's hand"
    STRANGER = "like no enrolled hand"
    TOO_CLOSE = "too close to tell"
    KEYPAD_SLOWED = "too many wrong PINs at this door"

    # What to correct before trying again. All but three are vision's problems, under the same names.
    NO_ID = "no ID typed"
    HAND_FIRST = "PIN before the hand"
    PIN_NOT_TAKEN = "this door takes no PIN"
    NO_HAND = "no hand"
    TWO_HANDS = "two hands"
    FINGERS_TOGETHER = "fingers together"
    NOT_FLAT = "not flat"
    OFF_GLASS = "off glass"
    WRONG_SIZE = "wrong size"
    BRIGHT_BACKGROUND = "bright background"
    OVEREXPOSED = "overexposed"
    BLURRED = "blurred"
    NOT_SKIN = "not skin"
    INCOMPLETE = "incomplete"
    UNREADABLE = "unreadable"

    # What failed: a part of the door, under the same name, or its speed.
    SCANNER = "scanner"
    RELAY = "relay"
    STORE = "store"
    LOG = "log"
    NAME = "name"
    TOO_SLOW = "decided too late"

    # Which rule staff changed.
    GROUP_SAVED = "group saved"
    GROUP_DELETED = "group deleted"
    SCHEDULE_SAVED = "schedule saved"
    SCHEDULE_DELETED = "schedule deleted"
    HOLIDAY_ADDED = "holiday added"
    HOLIDAY_REMOVED = "holiday removed"

    # Why a person was changed, if not by hand.
    BY_IMPORT = "by import"
    BY_RESTORE = "by restore"
    NOT_IN_FILE = "not in the imported file"
    RETENTION_OVER = "retention period over"
