"""What the relay board's inputs mean: the door contact, the exit button and the trigger."""

from collections.abc import Iterator
from math import inf

from enrollment.log.catalogue import Kind, Reason
from kiosk.door.events import Event
from kiosk.settings.sections import Settings

GRACE_SECONDS = 1.0  # a door that is pushed as the lock closes parts its contact a moment later


class Inputs:
    """Turns readings into events. Times are monotonic seconds."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.door_open: bool | None = None
        self.triggered = False  # by the latest reading
        self._closed: frozenset[int] | None = None
        self._held_at = inf
        self._free_until = -inf
        self._opening = Event(Kind.DOOR_OPENED)

    def expect(self, opening: Event, now: float) -> None:
        """The lock is released, so a door that opens now is not forced."""
        self._opening = opening
        self._free_until = now + self.settings.door.unlock_seconds + GRACE_SECONDS

    def stand_unlocked(self, now: float) -> None:
        """On purpose, so the door is not forced, and may be propped open."""
        self._held_at = now + self.settings.door.held_open_seconds
        if self._free_until < now + GRACE_SECONDS:
            self._opening, self._free_until = Event(Kind.DOOR_OPENED), now + GRACE_SECONDS

    def lost(self) -> None:
        """A button that is found closed after a gap was not just pressed."""
        self._closed, self.triggered = None, False

    def read(self, closed: frozenset[int], now: float) -> Iterator[Event]:
        relay = self.settings.relay
        pressed = closed - self._closed if self._closed is not None else frozenset()
        self._closed = closed
        self.triggered = relay.trigger_input in pressed
        if relay.exit_input in pressed:
            yield Event(Kind.EXIT_PRESSED)
        if relay.exit_input in closed:
            self.expect(Event(Kind.DOOR_OPENED, Reason.EXIT_BUTTON), now)
        if relay.contact_input:
            yield from self._follow_door(relay.contact_input not in closed, now)

    def _follow_door(self, is_open: bool, now: float) -> Iterator[Event]:
        was_open, self.door_open = self.door_open, is_open
        limit = self.settings.door.held_open_seconds
        if is_open and not was_open:
            self._held_at = now + limit
            if was_open is not None:  # of a door found open at the start, nobody can say how it was opened
                yield self._opening if now <= self._free_until else self._unexpected()
        elif was_open and not is_open:
            yield Event(Kind.DOOR_CLOSED)
        elif is_open and now >= self._held_at:
            self._held_at = inf
            yield Event(Kind.DOOR_HELD_OPEN, detail=f"for over {limit:g} s")

    def _unexpected(self) -> Event:
        if self.settings.door.exit_handle:
            return Event(Kind.DOOR_OPENED, Reason.EXIT_HANDLE)
        return Event(Kind.DOOR_FORCED)
