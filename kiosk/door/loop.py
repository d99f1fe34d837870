"""The thread on which each of the door's duties runs."""

import logging
import threading
import time
from abc import ABC, abstractmethod

AFTER_ERROR_SECONDS = 1.0
STOP_SECONDS = 3.0

log = logging.getLogger(__name__)


class Loop(ABC):
    """Calls `turn` over and over, and knows whether that still happens."""

    patience = 30.0  # seconds; no healthy turn takes longer

    def __init__(self) -> None:
        self.name = type(self).__name__
        self.has_turned = threading.Event()
        self._turned_at = time.monotonic()
        self._stopping = False
        self._stop_by = 0.0
        self._woken = threading.Event()
        self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)

    @abstractmethod
    def turn(self) -> float:
        """Do one round of work, and return the seconds to rest for."""

    def finish(self) -> None:  # noqa: B027
        """Called last, on the loop's own thread."""

    @property
    def turning(self) -> bool:
        return time.monotonic() - self._turned_at < self.patience

    def start(self) -> None:
        self._turned_at = time.monotonic()
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def begin_to_stop(self) -> None:
        """Return at once, so that several loops which are stuck can be waited for side by side."""
        self._stopping = True
        self._stop_by = self._stop_by or time.monotonic() + STOP_SECONDS
        self.wake()

    def stop(self) -> None:
        self.begin_to_stop()
        self._thread.join(self._stop_by - time.monotonic())

    def _run(self) -> None:
        while not self._stopping:
            try:
                rest = self.turn()
            except Exception:  # one bad turn must not end the door; a run of them starves the watchdog
                log.exception("Unexpected error in %s.", self.name)
                rest = AFTER_ERROR_SECONDS
            else:
                self._turned_at = time.monotonic() + rest
                self.has_turned.set()
            if self._woken.wait(rest):
                self._woken.clear()
        self.finish()
