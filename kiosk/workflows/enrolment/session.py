"""The enrolment that is open at the desk. A door has one scanner, so it has at most one."""

import secrets
import threading
import time
from contextlib import suppress

from enrollment.errors import Refused, StoreError
from enrollment.people.actor import Actor
from kiosk.door.door import Door
from kiosk.recognition.placement import Placement
from kiosk.workflows.confirmation import Confirm
from kiosk.workflows.enrolment.enrollee import Ended, Enrollee
from kiosk.workflows.enrolment.guided import GuidedEnrolment

IDLE_SECONDS = 600.0  # an enrolment that was walked away from keeps its pictures no longer
WATCH_SECONDS = 1.0


class EnrolmentSession:
    """A guided enrolment with the door's scanner. Its pages name it by `token`."""

    def __init__(self, door: Door, desk: str, actor: Actor, enrollee: Enrollee) -> None:
        self.token = secrets.token_hex(8)
        self.desk = desk  # the login session that began it
        by_id = door.settings.door.mode == "id+hand"
        self.guided = GuidedEnrolment(door.store, door.recognizer, actor, enrollee, by_id)
        self.ended = threading.Event()
        self._door = door
        self._scanning = threading.Lock()
        self._take_scanner()

    def advance(self, confirm: Confirm) -> None:
        if not self._scanning.acquire(blocking=False):
            raise Refused("A scan is under way. Wait for it.")
        try:
            self.guided.advance(self._scan, confirm)
            # After a bad placement, the door screen goes on saying what to correct.
            if not self.ended.is_set() and self.lease.active:
                self.lease.say(self.guided.guidance)
        finally:
            self._scanning.release()

    def is_over(self) -> bool:
        """An erasure may come from a command or from another door, so the store is asked."""
        enrollee = self.guided.enrollee
        try:
            enrollee.current(self._door.store)
        except Ended:
            # A newcomer who is being saved at this instant looks like an ID that someone else took.
            return bool(enrollee.key) or not (self._scanning.locked() or self.guided.saved)
        return self.ended.is_set() or time.monotonic() > self._used_at + IDLE_SECONDS

    def end(self) -> None:
        self.ended.set()
        self.lease.give_back()

    def _take_scanner(self) -> None:
        """Also after a lapse, when the door has had it back."""
        self.lease = self._door.lend_scanner(self.token)
        self.lease.say(self.guided.guidance)
        self._used_at = time.monotonic()

    def _scan(self) -> Placement:
        self._take_scanner()
        try:
            return self.lease.scan()
        finally:
            if self.ended.is_set():  # while the lamp moved
                self.lease.give_back()
                raise Ended


class OpenEnrolment:
    """The only place that keeps a session. It lets go, with name and pictures, as soon as that is over."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._session: EnrolmentSession | None = None

    def begin(self, door: Door, desk: str, actor: Actor, enrollee: Enrollee) -> EnrolmentSession:
        """Ends this desk's earlier one, or another's that has lost the scanner. Refused while it has not."""
        with self._lock:
            if self._session and self._session.desk == desk:
                self._session.end()
            session = EnrolmentSession(door, desk, actor, enrollee)
            if self._session:
                self._session.end()
            self._session = session
        threading.Thread(target=self._watch, args=[session], name="EnrolmentWatch", daemon=True).start()
        return session

    def of(self, desk: str) -> EnrolmentSession | None:
        session = self._session
        if session and session.is_over():
            self.end(session)
            return None
        return session if session and session.desk == desk else None

    def end(self, session: EnrolmentSession) -> None:
        with self._lock:
            session.end()
            if self._session is session:
                self._session = None

    def close(self) -> None:
        if session := self._session:
            self.end(session)

    def _watch(self, session: EnrolmentSession) -> None:
        while not session.ended.wait(WATCH_SECONDS):
            with suppress(StoreError):
                if session.is_over():
                    self.end(session)
