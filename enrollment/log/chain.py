"""The keyed hash chain that makes each door's events tamper-evident.

An event's signature covers the link before it. A link is a keyed hash of the previous signature, and only
the newest is stored, as the chain's head. So without the key, a head cannot be wound back to hide the newest
events: the next event would be chained to a link that verification does not arrive at.
"""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select

from enrollment.crypto.keys import UNIQUE_BYTES, DataKey
from enrollment.db.schema import EPOCH, chains, events, microseconds, site
from enrollment.log.alarming import raise_alarms
from enrollment.text import MAX_NOTE_LENGTH, printable

SIGNED_COLUMNS = ("door", "sequence", "attempt", "kind", "actor", "person", "other", "score", "reason")
LATER_COLUMNS = ("detail", "change")


@dataclass(frozen=True)
class LogEntry:
    """An event on its way into the log."""

    time: datetime
    kind: str
    actor: str | None = None
    attempt: str | None = None
    person: str | None = None
    other: str | None = None
    score: float | None = None
    reason: str | None = None  # a code from the catalogue
    detail: str = ""  # the program's own particulars, never a name or an ID
    note: str = ""  # anything that somebody typed: encrypted, and redacted by erasure
    change: str | None = None  # old and new values; see `changes`
    named: Mapping[str, str] = field(default_factory=dict)  # by key, in the note of one that has to wait


def append(
    db: Connection, key: DataKey, door: str, entries: Sequence[LogEntry], *, by_its_clock: bool = True
) -> None:
    """Only a door's own clock sets its latest time: a fast clock elsewhere must not put it in doubt."""
    rows = signed_rows(key, door, head(db, key, door), entries, last_id(db))
    db.execute(events.insert(), rows)
    raise_alarms(db, rows)
    move_head(db, key, door, rows, by_its_clock=by_its_clock)


def head(db: Connection, key: DataKey, door: str) -> tuple[int, bytes]:
    """The sequence number and the link that the door's next event follows. Starts its chain if need be."""
    stored = db.execute(select(chains.c.sequence, chains.c.link).where(chains.c.door == door)).first()
    sequence, previous = stored or (0, _start(db, key, door))
    # If a head was wound back, logging goes on past the events that are there, and verification tells.
    newest = db.scalar(select(func.max(events.c.sequence)).where(events.c.door == door))
    return max(sequence, newest or 0), previous


def last_id(db: Connection) -> int:
    """No id comes twice, even after retention has emptied the log: readers use them as cursors."""
    ever = select(func.sum(chains.c.sequence)).scalar_subquery()
    return max(int(count or 0) for count in db.execute(select(func.max(events.c.id), ever)).one())


def signed_rows(
    key: DataKey, door: str, head: tuple[int, bytes], entries: Sequence[LogEntry], after_id: int = 0
) -> list[dict[str, Any]]:
    sequence, previous = head
    rows = []
    for event_id, entry in enumerate(entries, after_id + 1):
        sequence += 1
        row: dict[str, Any] = vars(entry) | {
            "id": event_id,
            "door": door,
            "sequence": sequence,
            "score": _storable(entry.score),
            "reason": _one_line(entry.reason or ""),
            "detail": _one_line(entry.detail),
            "note": seal_note(key, entry.note, door, sequence) if entry.note else None,
        }
        del row["named"]
        row["signature"] = signature(key, previous, row)
        previous = link(key, door, sequence, row["signature"])
        rows.append(row)
    return rows


def move_head(
    db: Connection, key: DataKey, door: str, rows: Sequence[Mapping[str, Any]], *, by_its_clock: bool = True
) -> None:
    theirs, sequence = chains.c.door == door, rows[-1]["sequence"]
    times = [row["time"] for row in rows if by_its_clock]
    latest = max([db.scalar(select(chains.c.latest).where(theirs)) or EPOCH, *times])
    last_link = link(key, door, sequence, rows[-1]["signature"])
    db.execute(chains.update().where(theirs).values(sequence=sequence, link=last_link, latest=latest))


def signature(key: DataKey, previous_link: bytes, event: Mapping[Any, Any]) -> bytes:
    """Covers that there is a note, but not its words, which erasure may redact. Its seal protects those."""
    fields = [event[column] for column in SIGNED_COLUMNS]
    # Signed only where present, so that the events of earlier releases keep their signatures.
    fields += [f"{column}={event[column]}" for column in LATER_COLUMNS if event[column]]
    return key.sign("event", previous_link, microseconds(event["time"]), event["note"] is not None, *fields)


def link(key: DataKey, door: str, sequence: int, signed: bytes) -> bytes:
    return key.sign("link", door, sequence, signed)


def chains_signature(db: Connection, key: DataKey) -> bytes:
    """Covers which chains there are, so that none can vanish whole."""
    return key.sign("chains", *sorted(db.scalars(select(chains.c.origin))))


def seal_note(key: DataKey, note: str, door: str, sequence: int) -> bytes:
    return key.seal(printable(" ".join(note.split())).encode(), "note", door, sequence)


def read_note(key: DataKey, sealed: bytes | None, door: str, sequence: int) -> str:
    return "" if sealed is None else key.unseal(sealed, "note", door, sequence).decode()


def _start(db: Connection, key: DataKey, door: str) -> bytes:
    intact = db.scalar(select(site.c.chains_signature)) == chains_signature(db, key)
    origin = os.urandom(UNIQUE_BYTES)
    first_link = link(key, door, 0, origin)
    db.execute(chains.insert().values(door=door, origin=origin, sequence=0, link=first_link))
    if intact:
        db.execute(site.update().values(chains_signature=chains_signature(db, key)))
    return first_link


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))[:MAX_NOTE_LENGTH]


def _storable(score: float | None) -> float | None:
    """SQLite returns neither NaN nor a negative zero as it got them, which would break the signature."""
    return float(score) + 0.0 if score is not None and math.isfinite(score) else None
