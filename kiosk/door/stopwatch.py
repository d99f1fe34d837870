"""How old an input is, even one that came while this process was frozen or the computer slept.

A PIN, a press or a file waits in the kernel meanwhile, and looks new on waking. So whatever turns up just
after a pause is dated from the pause's start.
"""

import threading
import time
from collections import deque

from kiosk.door.loop import Loop

TICK_SECONDS = 0.25
PAUSE_SECONDS = 1.0  # between two ticks
CATCH_UP_SECONDS = 2.0  # after a pause, in which a busy computer reads all that has waited


class Stopwatch(Loop):
    def __init__(self) -> None:
        super().__init__()
        self._ticked_at = _uptime()
        self._pauses: deque[tuple[float, float]] = deque(maxlen=20)  # start and end, the newest first
        self._lock = threading.Lock()

    def age(self, since: float) -> float:
        """In seconds, of an input that was first seen at this monotonic time."""
        self.turn()  # our own thread may not be the first to wake
        with self._lock:
            for start, end in self._pauses:
                if since < end + CATCH_UP_SECONDS:
                    since = min(since, start)
        return time.monotonic() - since

    def turn(self) -> float:
        with self._lock:
            before, self._ticked_at = self._ticked_at, _uptime()
            if (gap := self._ticked_at - before) > PAUSE_SECONDS:
                now = time.monotonic()
                self._pauses.appendleft((now - gap, now))
        return TICK_SECONDS


def _uptime() -> float:
    """Unlike the monotonic clock, it counts the time asleep."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)
