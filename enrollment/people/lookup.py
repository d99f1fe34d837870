"""Whom staff mean by what they typed into a box: an ID, a name, part of one, or a pseudonym."""

import re

from sqlalchemy import select

from enrollment.db import schema
from enrollment.db.store import Store
from enrollment.errors import NotFound, Refused
from enrollment.people import people
from enrollment.people.people import Person
from enrollment.text import fold, fold_accents

PSEUDONYM = re.compile(r"\[?erased-([0-9a-f]{8})\]?")  # holds the start of the key
MOST_LISTED = 8


def key_of(store: Store, typed: str) -> str | None:
    """None if nothing was typed. An ID comes before a whole name, and that before a part of one."""
    if not (typed := typed.strip()):
        return None
    if person := people.find(store, typed):
        return person.key
    if key := _erased(store, typed):
        return key
    found = _named(store, typed) or people.search(store, typed, limit=MOST_LISTED + 1)
    if not found:
        raise NotFound(f"Nobody matches {typed!r}. Type part of a name, an ID, or a pseudonym.")
    if len(found) > 1:
        listed = ", ".join(f"{person.name} ({person.id})".strip() for person in found[:MOST_LISTED])
        more = " and more" if len(found) > MOST_LISTED else ""
        raise Refused(f"Several people match {typed!r}: {listed}{more}. Type the ID.")
    return found[0].key


def _named(store: Store, name: str) -> list[Person]:
    with store.reading() as tx:
        return people.load(tx, schema.people.c.folded_name == fold_accents(name))


def _erased(store: Store, typed: str) -> str | None:
    if not (match := PSEUDONYM.fullmatch(fold(typed))):
        return None
    person = schema.events.c.person
    keys = select(person).where(person.between(match[1], match[1].ljust(32, "f")))
    with store.reading() as tx:
        key: str | None = tx.db.scalar(keys.limit(1))
    return key
