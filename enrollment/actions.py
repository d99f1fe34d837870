"""The kinds of event that the store logs by itself, each in the transaction of its change."""

from enum import StrEnum, auto


class Action(StrEnum):
    PERSON_ADDED = auto()
    PERSON_EDITED = auto()
    SUSPENDED = auto()
    RESUMED = auto()
    PIN_SET = auto()
    PIN_REMOVED = auto()
    DELAY_CLEARED = auto()
    ENROLLED = auto()
    HANDS_DESTROYED = auto()
    ERASED = auto()
    DATA_EXPORTED = auto()
    ROSTER_IMPORTED = auto()
    RULES_CHANGED = auto()
    LOCKDOWN_ON = auto()
    LOCKDOWN_OFF = auto()
    STAFF_ADDED = auto()
    STAFF_RESET = auto()
    STAFF_REMOVED = auto()
    LOGGED_IN = auto()
    LOGIN_FAILED = auto()
    HOLD_PLACED = auto()
    HOLD_RELEASED = auto()
    EVENTS_EXPIRED = auto()
    CLOCK_CONFIRMED = auto()
    KEY_ROTATED = auto()
    BACKED_UP = auto()
    RESTORED = auto()
