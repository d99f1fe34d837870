"""The one thread that owns the relay port. It never waits for the store, so that it relocks on time."""

import queue
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from math import inf

from drivers.errors import DeviceError
from drivers.outputs.output import Answer, Delivery
from enrollment.log.catalogue import Kind, Reason
from kiosk.door.decision import Decision
from kiosk.door.health import HealthMonitor, Part
from kiosk.door.lock.inputs import Inputs
from kiosk.door.loop import Loop
from kiosk.door.store.journal import Journal
from kiosk.settings.sections import Settings

POLL_SECONDS = 0.05  # shorter than any press of a button
RECONNECT_SECONDS = 0.25
STALE_SECONDS = 3.0  # a pulse that starts later than this might open the door behind whoever gave up
# An unlock is a run of pulses, so that a board which times them relocks if this computer dies.
RENEW_SECONDS, UNLOCK_PULSE_SECONDS = 1.0, 4.0
RELAY_EVENTS = {
    Delivery.CONFIRMED: Kind.RELAY_CONFIRMED,
    Delivery.UNCONFIRMED: Kind.RELAY_UNCONFIRMED,
    Delivery.FAILED: Kind.RELAY_FAILED,
}
BUSY = Answer(Delivery.FAILED, "The relay was busy, or the door is shutting down. Try again.")

Objection = Callable[[], Reason | None]
Request = tuple[Callable[[], Answer], Future[Answer]]


@dataclass(frozen=True)
class Unlock:
    """A door kept unlocked on purpose. Both functions are called on the lock's thread, and must not wait."""

    until: datetime
    deadline: float  # monotonic
    objection: Objection  # asked many times a second. The first ends it
    ended: Callable[[Reason, str | None], None]  # with why, and by whom


class LockController(Loop):
    def __init__(
        self,
        settings: Callable[[], Settings],
        journal: Journal,
        monitor: HealthMonitor,
    ) -> None:
        super().__init__()
        self.on_trigger: Callable[[], None] = lambda: None
        self._settings = settings
        self._journal = journal
        self._monitor = monitor
        self._inputs = Inputs(settings())
        self._output = settings().relay.make()
        self._requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
        self._relock_at = inf
        self._in_lockdown = False
        self._unlock: Unlock | None = None
        self._renew_at = 0.0

    def release(self, grant: Decision, objection: Objection) -> Answer:
        """One pulse. The grant must be in the log already. `objection` has the last word."""
        answer = self._ask(lambda: self._release(grant, objection))
        if answer is BUSY:
            self._log(grant, answer)
        return answer

    def keep_unlocked(self, unlock: Unlock) -> Answer:
        """It must be in the log already. It takes the place of any other."""
        answer = self._ask(lambda: self._begin(unlock))
        if answer is BUSY:
            unlock.ended(Reason.RELAY, None)
        return answer

    def lock(self, actor: str | None = None) -> Answer:
        """Ends a pulse, and an unlock."""
        return self._ask(lambda: self._end(Reason.BY_STAFF, actor))

    def turn(self) -> float:
        self._follow(self._settings())
        before, self._in_lockdown = self._in_lockdown, self._monitor.health.lockdown
        if self._in_lockdown and not before:
            self._end(Reason.LOCKDOWN)
        if self._unlock:
            self._tend(self._unlock)
        if time.monotonic() >= self._relock_at:
            self._lock()
        with suppress(queue.Empty):
            self._serve(*self._requests.get_nowait())
        rest = POLL_SECONDS if self._poll() else RECONNECT_SECONDS
        self._show()
        return max(0.0, min(rest, self._relock_at - time.monotonic())) if self._requests.empty() else 0.0

    def finish(self) -> None:
        self._end(Reason.KIOSK_STOPPED if self._stopping else Reason.RELAY)
        self._output.close()

    def _ask(self, action: Callable[[], Answer]) -> Answer:
        if self._stopping:
            return BUSY
        answer = Future[Answer]()
        self._requests.put((action, answer))
        self.wake()
        try:
            return answer.result(STALE_SECONDS)
        except TimeoutError:
            return BUSY if answer.cancel() else answer.result(self.patience)

    def _serve(self, action: Callable[[], Answer], answer: Future[Answer]) -> None:
        if answer.set_running_or_notify_cancel():
            result = action()
            self._show()
            answer.set_result(result)

    def _show(self) -> None:
        until = self._unlock.until if self._unlock else None
        unlocked = self._relock_at < inf
        self._monitor.update(unlocked=unlocked, unlocked_until=until, door_open=self._inputs.door_open)

    def _release(self, grant: Decision, objection: Objection) -> Answer:
        if reason := objection():
            self._journal.note(replace(grant.sequel(Kind.RELAY_WITHHELD), reason=reason))
            return Answer(Delivery.FAILED, f"Withheld: {reason}.")
        seconds = self._inputs.settings.door.unlock_seconds
        if self._unlock:  # a short pulse would lock the door before the next renewal
            seconds = max(seconds, min(UNLOCK_PULSE_SECONDS, self._unlock.deadline - time.monotonic()))
        answer = self._pulse(seconds, grant.person.card if grant.person else None)
        if answer.delivery is not Delivery.FAILED:
            self._inputs.expect(grant.sequel(Kind.DOOR_OPENED), time.monotonic())
        self._log(grant, answer)
        return answer

    def _pulse(self, seconds: float, card: int | None = None) -> Answer:
        self._relock_at = 0.0  # should anything go wrong from here on
        answer = self._output.grant(seconds, card)
        if answer.delivery is not Delivery.FAILED:
            self._relock_at = time.monotonic() + seconds
        return answer

    def _begin(self, unlock: Unlock) -> Answer:
        self._unlock = unlock
        if reason := unlock.objection():
            self._end(reason)
            return Answer(Delivery.FAILED, f"Withheld: {reason}.")
        answer = self._renew(unlock)
        if answer.delivery is Delivery.FAILED:
            self._end(Reason.RELAY)
        return answer

    def _tend(self, unlock: Unlock) -> None:
        now = time.monotonic()
        if reason := unlock.objection() or (Reason.TIME_UP if now >= unlock.deadline else None):
            self._end(reason)
        elif Part.RELAY in self._monitor.health.faults:
            self._renew_at = now  # as soon as the board is back
        elif now > self._renew_at + UNLOCK_PULSE_SECONDS:  # we were frozen, and may have missed a lockdown
            self._end(Reason.TOO_SLOW)
        else:
            self._inputs.stand_unlocked(now)
            if now >= self._renew_at:
                self._renew(unlock)

    def _renew(self, unlock: Unlock) -> Answer:
        now = time.monotonic()
        self._renew_at = now + RENEW_SECONDS
        self._inputs.stand_unlocked(now)
        return self._pulse(min(UNLOCK_PULSE_SECONDS, unlock.deadline - now))

    def _end(self, reason: Reason, actor: str | None = None) -> Answer:
        unlock, self._unlock = self._unlock, None
        answer = self._lock()
        if unlock:
            unlock.ended(reason, actor)
        return answer

    def _log(self, grant: Decision, answer: Answer) -> None:
        self._journal.note(grant.sequel(RELAY_EVENTS[answer.delivery], answer.detail))

    def _lock(self) -> Answer:
        """If this fails the connection is dropped, and the next one begins by locking."""
        answer = self._output.lock()
        self._relock_at = inf
        return answer

    def _poll(self) -> bool:
        try:
            closed = self._output.poll()
        except DeviceError as error:
            self._inputs.lost()
            self._monitor.report(Part.RELAY, str(error))
            return False
        self._monitor.report(Part.RELAY, None)
        for event in self._inputs.read(closed, time.monotonic()):
            self._journal.note(event)
        if self._inputs.triggered:
            self.on_trigger()
        return True

    def _follow(self, settings: Settings) -> None:
        if settings.relay != self._inputs.settings.relay:
            self.finish()
            self._output, self._inputs = settings.relay.make(), Inputs(settings)
        self._inputs.settings = settings
