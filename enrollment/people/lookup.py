"""Finding people: by what staff typed into a box, or a page at a time for a program."""

import re
from contextlib import suppress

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
    """By ID, else by pseudonym, else by a whole name, else by part of one. None if nothing was typed."""
    if not (typed := typed.strip()):
        return None
    with suppress(NotFound):
        return exactly(store, typed)
    found = _named(store, typed) or people.search(store, typed, limit=MOST_LISTED + 1)
    if not found:
        raise NotFound(f"Nobody matches {typed!r}. Type part of a name, an ID, or a pseudonym.")
    if len(found) > 1:
        listed = ", ".join(f"{person.name} ({person.id})".strip() for person in found[:MOST_LISTED])
        more = " and more" if len(found) > MOST_LISTED else ""
        raise Refused(f"Several people match {typed!r}: {listed}{more}. Type the ID.")
    return found[0].key


def exactly(store: Store, id: str) -> str:
    """The key behind an ID, or behind the pseudonym that the log shows for someone erased."""
    return _erased(store, id) or people.by_id(store, id).key


def after(store: Store, id: str, limit: int) -> list[Person]:
    """The next people in order of ID. Unlike an offset, this skips nobody when others come or go."""
    ids = schema.people.c.folded_id
    with store.reading() as tx:
        page = tx.db.scalars(select(ids).where(ids > fold(id)).order_by(ids).limit(limit)).all()
        found = {fold(person.id): person for person in people.load(tx, ids.in_(page))}
    return [found[id] for id in page]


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
