"""What one page leaves for the next, such as a new PIN or a roster awaiting its confirmation.

It stays in memory, so that it reaches no address, cookie or disk.
"""

import threading
import time
from typing import TypeVar

LIFETIME_SECONDS = 1800.0  # a new PIN that nobody collected is not kept for good

T = TypeVar("T")


class SessionStash:
    """Holds one value of each type for each session."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._left: dict[tuple[str, type], tuple[float, object]] = {}

    def leave(self, session: str, value: object) -> None:
        with self._lock:
            self._left[session, type(value)] = time.monotonic() + LIFETIME_SECONDS, value

    def peek(self, session: str, kind: type[T]) -> T | None:
        with self._lock:
            self._left = {key: left for key, left in self._left.items() if left[0] > time.monotonic()}
            _, value = self._left.get((session, kind), (0, None))
        return value if isinstance(value, kind) else None

    def take(self, session: str, kind: type[T]) -> T | None:
        with self._lock:
            value = self.peek(session, kind)
            self._left.pop((session, kind), None)
        return value
