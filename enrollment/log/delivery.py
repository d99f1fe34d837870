"""A door's events on their way into the log: perhaps late, perhaps offered twice, with their own times."""

from collections.abc import Callable, Sequence

from sqlalchemy import select

from enrollment.db.schema import events, site
from enrollment.db.store import Store, Transaction
from enrollment.log.catalogue import Action
from enrollment.log.chain import LogEntry
from enrollment.log.events import add
from enrollment.privacy import notes


def deliver(store: Store, entries: Sequence[LogEntry], before_commit: Callable[[bool], None]) -> None:
    """Log those that the log lacks. A lockdown that was ordered at the door becomes the site's.

    `before_commit` is told, under the write lock, whether the site is in lockdown. It may raise.
    """
    with store.writing() as tx:
        for entry in _not_yet_logged(tx, store.door, entries):
            add(tx, notes.without_the_erased(tx, entry))
            if entry.kind == Action.LOCKDOWN_ON:
                tx.db.execute(site.update().values(lockdown=True))
                tx.next_revision()
        before_commit(bool(tx.db.scalar(select(site.c.lockdown))))


def _not_yet_logged(tx: Transaction, door: str, entries: Sequence[LogEntry]) -> list[LogEntry]:
    """A door cannot always know whether its last try arrived. The microsecond tells its events apart."""
    marks = select(events.c.door, events.c.time, events.c.kind, events.c.attempt)
    logged = set(map(tuple, tx.db.execute(marks.where(events.c.time.in_({entry.time for entry in entries})))))
    return [entry for entry in entries if (door, entry.time, entry.kind, entry.attempt) not in logged]
