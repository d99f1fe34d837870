"""Erasing a person. Their events stay, under a key that no longer leads to anyone."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from enrollment.access import order_queue
from enrollment.biometrics import hands
from enrollment.db import schema
from enrollment.db.store import Store, Transaction, scrub
from enrollment.errors import Refused
from enrollment.log.catalogue import Action
from enrollment.people import people, rights, throttle
from enrollment.people.people import Person
from enrollment.privacy.notes import Mention, Search


@dataclass(frozen=True)
class Erased:
    wiped: bool  # False if a reader kept SQLite's write-ahead log from being wiped; retention does it later
    mentions: Sequence[Mention] = ()  # for an admin to decide on


def erase(store: Store, actor: str, key: str) -> Erased:
    with store.reading() as tx:
        search = Search(tx, [people.require(tx, key)])
    with store.writing(actor) as tx:
        person = people.require(tx, key)
        mentions = remove(tx, [person], search)
        tx.db.execute(schema.tombstones.insert().values(person=key, erased=tx.now))
        tx.log(Action.ERASED, person=key, change=rights.change(person, None))
    return Erased(scrub(store), mentions)


def destroy_hands(store: Store, actor: str, key: str, side: str | None = None) -> Erased:
    """Erase both hands, or one, but keep the person. Their consent goes with the last."""
    with store.writing(actor) as tx:
        if side not in (None, *people.require(tx, key).hands):
            raise Refused(f"They have no {side} hand enrolled.")
        hands.destroy(tx, key, side)
        tx.log(Action.HANDS_DESTROYED, person=key, detail=f"{side} hand" if side else "")
    return Erased(scrub(store))


def count(store: Store) -> int:
    """How many people were ever erased."""
    with store.reading() as tx:
        return tx.db.execute(select(func.count()).select_from(schema.tombstones)).scalar_one()


def remove(tx: Transaction, persons: Sequence[Person], search: Search | None = None) -> list[Mention]:
    """Any number of people, with one pass over the typed reasons, which `search` may have begun."""
    if not search or search.persons != persons:
        search = Search(tx, persons)
    for person in persons:
        hands.destroy(tx, person.key)
        tx.db.execute(schema.memberships.delete().where(schema.memberships.c.person == person.key))
        tx.db.execute(schema.people.delete().where(schema.people.c.key == person.key))
        throttle.forget_id(tx, person.id)
    order_queue.wipe_expired(tx)
    return search.redact(tx)
