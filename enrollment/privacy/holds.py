"""Incident holds: retention spares the events of a period and, if one is named, a person's hands."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from enrollment.db.schema import holds
from enrollment.db.store import Store, Transaction
from enrollment.errors import NotFound, Refused
from enrollment.log.catalogue import Action
from enrollment.people import people
from enrollment.text import MAX_NOTE_LENGTH, checked


@dataclass(frozen=True)
class Hold:
    id: int
    since: datetime
    until: datetime  # exclusive
    person: str | None
    reason: str


def place(
    store: Store, actor: str, reason: str, since: datetime, until: datetime, person: str | None = None
) -> int:
    reason = checked(reason, "reason", MAX_NOTE_LENGTH)
    if until <= since:
        raise Refused("The hold ends before it starts.")
    with store.writing(actor) as tx:
        if person:
            people.require(tx, person)
        number = tx.next_revision()
        note = seal_reason(tx, reason)
        tx.db.execute(holds.insert().values(id=number, since=since, until=until, person=person, note=note))
        tx.log(Action.HOLD_PLACED, person=person, detail=f"hold {number}", note=reason)
    return number


def release(store: Store, actor: str, number: int) -> None:
    with store.writing(actor) as tx:
        if number not in tx.db.scalars(select(holds.c.id)).all():
            raise NotFound(f"There is no hold {number}.")
        tx.db.execute(holds.delete().where(holds.c.id == number))
        tx.log(Action.HOLD_RELEASED, detail=f"hold {number}")


def active(store: Store) -> list[Hold]:
    with store.reading() as tx:
        return load(tx)


def load(tx: Transaction) -> list[Hold]:
    return [
        Hold(row.id, row.since, row.until, row.person, tx.data_key.unseal(row.note, "hold").decode())
        for row in tx.db.execute(select(holds).order_by(holds.c.id))
    ]


def seal_reason(tx: Transaction, reason: str) -> bytes:
    return tx.data_key.seal(reason.encode(), "hold")
