"""Checking the event log against its hash chains, and shortening it in a way that still checks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, select

from enrollment.crypto.keys import DataKey
from enrollment.db.schema import chains, checkpoints, events, site
from enrollment.db.store import Store, Transaction
from enrollment.errors import Damaged
from enrollment.log import chain
from enrollment.log.catalogue import Kind

BATCH = 2000
MAX_PROBLEMS = 100


@dataclass(frozen=True)
class Verdict:
    events: int
    problems: list[str]
    heads: dict[str, int]  # how many events each door has ever logged
    gaps: int = 0  # how often a door has said that it lost events before they reached the log


@dataclass(frozen=True)
class Step:
    """An event, as found on a walk along its chain."""

    event: Row[Any]
    authentic: bool
    missing_before: int


def verify(store: Store) -> Verdict:
    with store.reading() as tx:
        problems = []
        if tx.db.scalar(select(site.c.chains_signature)) != chain.chains_signature(tx.db, tx.data_key):
            problems.append("The whole log of a door was removed or replaced.")
        heads = tx.db.execute(select(chains).order_by(chains.c.door)).all()
        strays = select(events.c.door).distinct().where(events.c.door.not_in([head.door for head in heads]))
        problems += [f"Door {door!r}: its events belong to no chain." for door in tx.db.scalars(strays)]
        count = gaps = 0
        for head in heads:
            walk = Walk(tx, head)
            for step in walk:
                count += 1
                gaps += step.event.kind == Kind.EVENTS_MISSING
                if len(problems) < MAX_PROBLEMS and (problem := _problem(step)):
                    problems.append(f"Door {head.door!r}: {problem}.")
            if (walk.sequence, walk.link) != (head.sequence, head.link):
                problems.append(f"Door {head.door!r}: the newest events were removed or altered.")
        return Verdict(count, problems, {head.door: head.sequence for head in heads}, gaps)


class Walk:
    """Follows one door's chain from its start, stepping over what signed checkpoints stand in for."""

    def __init__(self, tx: Transaction, head: Row[Any]) -> None:
        self._tx = tx
        self._door = head.door
        rows = tx.db.execute(select(checkpoints).where(checkpoints.c.door == head.door))
        self._checkpoints = {row.first: row for row in rows if _is_signed(tx.data_key, row)}
        self._arrive(0, head.origin)

    def __iter__(self) -> Iterator[Step]:
        query = select(events).where(events.c.door == self._door).order_by(events.c.sequence).limit(BATCH)
        rows = self._tx.db.execute(query).all()
        while rows:
            for event in rows:
                yield Step(event, self._is_authentic(event), event.sequence - self.sequence - 1)
                self._arrive(event.sequence, event.signature)
            rows = self._tx.db.execute(query.where(events.c.sequence > rows[-1].sequence)).all()

    def _arrive(self, sequence: int, signature: bytes) -> None:
        while checkpoint := self._checkpoints.get(sequence + 1):
            sequence, signature = checkpoint.last, checkpoint.last_signature
        self.sequence = sequence
        self.link = chain.link(self._tx.data_key, self._door, sequence, signature)

    def _is_authentic(self, event: Row[Any]) -> bool:
        try:
            chain.read_note(self._tx.data_key, event.note, event.door, event.sequence)
        except Damaged:
            return False
        return bool(event.signature == chain.signature(self._tx.data_key, self.link, event._mapping))


def replace_with_checkpoint(tx: Transaction, door: str, first: int, last: int, last_signature: bytes) -> bool:
    """Delete a run of events that was found authentic. False if it is no longer there, whole."""
    run = (events.c.door == door) & events.c.sequence.between(first, last)
    if len(tx.db.scalars(select(events.c.sequence).where(run)).all()) != last - first + 1:
        return False
    tx.db.execute(events.delete().where(run))
    adjoining = (checkpoints.c.door == door) & (checkpoints.c.last == first - 1)
    if (earlier := tx.db.execute(select(checkpoints).where(adjoining)).first()) and _is_signed(
        tx.data_key, earlier
    ):
        tx.db.execute(checkpoints.delete().where(adjoining))
        first = earlier.first
    values = (door, first, last, last_signature)
    tx.db.execute(checkpoints.insert().values((*values, tx.data_key.sign("checkpoint", *values))))
    return True


def _is_signed(key: DataKey, checkpoint: Row[Any]) -> bool:
    return bool(checkpoint.signature == key.sign("checkpoint", *checkpoint[:-1]))


def _problem(step: Step) -> str | None:
    event = step.event
    if step.missing_before > 0:
        return f"{step.missing_before} removed before event {event.sequence}"
    if not step.authentic:
        return f"event {event.sequence} was altered, or what came before it was"
    return None
