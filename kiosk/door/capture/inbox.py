"""The one owner of the capture state."""

import threading
import time
from collections.abc import Callable

from kiosk.door.capture.signals import Input
from kiosk.door.capture.state import CaptureState, Moment
from kiosk.door.capture.step import Step, step
from kiosk.settings.sections import Settings


class Inbox:
    """Takes inputs from any thread, one at a time. A step never waits, so neither does a sender: a hung
    scanner holds up its own thread and no other."""

    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._state = CaptureState()
        self._one_at_a_time = threading.Lock()

    def send(self, input: Input) -> Step:
        with self._one_at_a_time:
            self._state, actions = step(self._state, input, self.moment())
            return self._state, actions

    @property
    def state(self) -> CaptureState:
        return self._state.at(self.moment())

    def moment(self) -> Moment:
        return Moment(time.monotonic(), self._settings())
