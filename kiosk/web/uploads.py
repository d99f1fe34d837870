"""Roster files that await their confirmation, one for each tab. They stay in memory, and not for long."""

import secrets
import threading
from dataclasses import dataclass

from enrollment.errors import NotFound
from kiosk.workflows.importing import Upload

LIFETIME_SECONDS = 1800.0
MOST = 8  # of up to 20 MB each


@dataclass
class Pending:
    session: str
    name: str
    erasures: int  # how many the site had seen; after another, the file may name someone who is gone
    upload: Upload


class Uploads:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._pending: dict[str, tuple[Pending, threading.Timer]] = {}

    def keep(self, pending: Pending) -> str:
        """Returns its ticket."""
        ticket = secrets.token_hex(8)
        expiry = threading.Timer(LIFETIME_SECONDS, self.drop, [ticket])
        expiry.daemon = True
        with self._lock:
            self._pending[ticket] = pending, expiry
            for oldest in list(self._pending)[:-MOST]:
                self.drop(oldest)
        expiry.start()
        return ticket

    def find(self, ticket: str, session: str, erasures: int) -> Pending:
        with self._lock:
            for stale in [it for it, (pending, _) in self._pending.items() if pending.erasures != erasures]:
                self.drop(stale)
            pending, _ = self._pending.get(ticket, (None, None))
        if not pending or pending.session != session:
            raise NotFound(
                "That preview is used up or out of date. To import the file again, choose it anew."
            )
        return pending

    def drop(self, ticket: str) -> None:
        with self._lock:
            if ticket in self._pending:
                self._pending.pop(ticket)[1].cancel()
