"""Roster files that await their confirmation, one for each tab. They stay in memory, and not for long."""

import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from enrollment.db.store import Store
from enrollment.errors import NotFound, StoreError
from enrollment.privacy import erasure
from kiosk.workflows.importing import Upload

LIFETIME_SECONDS = 1800.0
WATCH_SECONDS = 2.0
MOST = 8  # of up to 20 MB each


@dataclass
class Pending:
    session: str
    name: str
    upload: Upload


class Uploads:
    """An erasure at any desk or door ends them all, since a file may name whoever was erased."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: dict[str, tuple[Pending, int]] = {}  # with the count of erasures at its upload

    def __len__(self) -> int:
        return len(self._pending)

    def keep(self, store: Store, pending: Pending) -> str:
        """Returns its ticket."""
        ticket, erasures = secrets.token_hex(8), erasure.count(store)
        with self._lock:
            self._pending = dict([*self._pending.items(), (ticket, (pending, erasures))][-MOST:])
        threading.Thread(target=self._watch, args=(store, ticket), name="upload", daemon=True).start()
        return ticket

    def find(self, store: Store, ticket: str, session: str) -> Pending:
        self._drop_if_erased(store, ticket)
        pending, _ = self._pending.get(ticket, (None, 0))
        if not pending or pending.session != session:
            raise NotFound("That preview is used up or out of date. To import the file, choose it anew.")
        return pending

    def drop(self, ticket: str) -> None:
        with self._lock:
            self._pending.pop(ticket, None)

    def _watch(self, store: Store, ticket: str) -> None:
        ends = time.monotonic() + LIFETIME_SECONDS
        while ticket in self._pending and time.monotonic() < ends:
            with suppress(StoreError):
                self._drop_if_erased(store, ticket)
            time.sleep(WATCH_SECONDS)
        self.drop(ticket)

    def _drop_if_erased(self, store: Store, ticket: str) -> None:
        if (kept := self._pending.get(ticket)) and kept[1] != erasure.count(store):
            self.drop(ticket)
