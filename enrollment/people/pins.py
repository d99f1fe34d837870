"""What is typed at a door: an ID or a card number, and a PIN or a duress PIN."""

from enum import Enum, auto

from sqlalchemy import select

from enrollment.access import admin_only
from enrollment.crypto import passwords
from enrollment.db import schema
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.log.catalogue import Action
from enrollment.people import people
from enrollment.people.people import Person
from enrollment.text import fold


class PinCheck(Enum):
    RIGHT = auto()
    DURESS = auto()
    WRONG = auto()


def holders(store: Store, typed: str) -> list[Person]:
    """Whoever has this ID, and then whoever has this card. Of two, only a PIN or a hand can tell."""
    with store.reading() as tx:
        found = people.load(tx, (schema.people.c.folded_id == fold(typed)) | people.has_card(typed))
    return sorted(found, key=lambda person: fold(person.id) != fold(typed))


def check(store: Store, person: Person | None, pin: str) -> PinCheck:
    """Whether they may enter is another question. A wrong PIN takes as long whoever it was tried for."""
    key, columns = person.key if person else "", schema.people.c
    with store.reading() as tx:
        row = tx.db.execute(select(columns.pin_hash, columns.duress_hash).where(columns.key == key)).first()
    usual, duress = row or (None, None)
    if passwords.matches(tx.data_key, key, pin, usual):
        return PinCheck.RIGHT
    return PinCheck.DURESS if passwords.matches(tx.data_key, key, pin, duress) and usual else PinCheck.WRONG


def set_duress(store: Store, actor: str, key: str, pin: str | None) -> None:
    """It opens what their PIN opens, and goes when that is removed."""
    theirs = schema.people.c.key == key
    with store.writing(actor) as tx:
        owner = people.require(tx, key)
        if pin is not None:
            if not owner.has_pin:
                raise Refused("They have no PIN. Give them one first.")
            people.check_chosen_pin(pin, owner)
            admin_only.check_giving(tx, owner.groups)
            if passwords.matches(
                tx.data_key, key, pin, tx.db.scalar(select(schema.people.c.pin_hash).where(theirs))
            ):
                raise Refused("That is their usual PIN. The two must differ.")
        hashed = pin and passwords.digest(tx.data_key, key, pin)
        tx.db.execute(schema.people.update().where(theirs).values(duress_hash=hashed))
        tx.next_revision()
        tx.log(Action.DURESS_PIN_SET if pin else Action.DURESS_PIN_REMOVED, person=key)
