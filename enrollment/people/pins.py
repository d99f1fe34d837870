"""What is typed at a door: an ID or a card number, and a PIN or a duress PIN."""

from contextlib import suppress
from enum import Enum, auto

from sqlalchemy import select

from enrollment.crypto import passwords
from enrollment.db import schema
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.people import people
from enrollment.people.people import Person


class PinCheck(Enum):
    RIGHT = auto()
    DURESS = auto()
    WRONG = auto()


def holder(store: Store, typed: str) -> Person | None:
    """The person with this ID or, if there is none, with this card."""
    with store.reading() as tx:
        if person := people.with_id(tx, typed):
            return person
        with suppress(Refused):
            if (card := people.card_number(typed)) <= people.MAX_CARD:
                return next(iter(people.load(tx, schema.people.c.card == card)), None)
    return None


def check(store: Store, person: Person | None, pin: str) -> PinCheck:
    """Whether they may enter is another question. A wrong PIN takes as long whoever it was tried for."""
    key, columns = person.key if person else "", schema.people.c
    with store.reading() as tx:
        row = tx.db.execute(select(columns.pin_hash, columns.duress_hash).where(columns.key == key)).first()
    usual, duress = row or (None, None)
    if passwords.matches(tx.data_key, key, pin, usual):
        return PinCheck.RIGHT
    return PinCheck.DURESS if passwords.matches(tx.data_key, key, pin, duress) and usual else PinCheck.WRONG
