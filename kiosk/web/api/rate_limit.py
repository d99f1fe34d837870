"""A limit on how fast each caller may ask, so that a loop gone wrong leaves the processor to the door."""

import threading
from time import monotonic


class RateLimit:
    """Each caller has a bucket that holds `burst` requests, and drains at `per_second`."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._interval = 1 / per_second
        self._depth = (burst - 1) / per_second
        self._lock = threading.Lock()
        self._empty_at: dict[str, float] = {}

    def wait(self, caller: str) -> float:
        """Zero, and the request is counted; or the seconds until one will be."""
        with self._lock:
            now = monotonic()
            self._empty_at = {who: when for who, when in self._empty_at.items() if when > now}
            backlog = self._empty_at.get(caller, now) - now
            if backlog > self._depth:
                return backlog - self._depth
            self._empty_at[caller] = now + backlog + self._interval
            return 0.0
