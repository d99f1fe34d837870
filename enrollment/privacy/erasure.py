"""Erasing a person. Their events stay, under a key that no longer leads to anyone."""

import re
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import select

from enrollment.biometrics import hands
from enrollment.db import schema
from enrollment.db.schema import events
from enrollment.db.store import Store, Transaction, scrub
from enrollment.errors import Damaged
from enrollment.log import chain
from enrollment.log.actions import Action
from enrollment.log.events import pseudonym
from enrollment.people import people, throttle
from enrollment.people.people import Person
from enrollment.privacy import holds
from enrollment.text import fold_accents

SHORTEST_TELLING_WORD = 3  # "de" or an initial alone points at nobody
WORD = re.compile(r"\w+")


def erase(store: Store, actor: str, key: str) -> bool:
    """False if a reader kept SQLite's write-ahead log from being wiped. Retention then does it later."""
    with store.writing(actor) as tx:
        remove(tx, people.require(tx, key))
        tx.db.execute(schema.tombstones.insert().values(person=key, erased=tx.now))
        tx.log(Action.ERASED, person=key)
    return scrub(store)


def destroy_hands(store: Store, actor: str, key: str) -> bool:
    """Erase the hands and the consent, but keep the person. Answers as `erase` does."""
    with store.writing(actor) as tx:
        people.require(tx, key)
        hands.destroy(tx, key)
        tx.log(Action.HANDS_DESTROYED, person=key)
    return scrub(store)


def remove(tx: Transaction, person: Person) -> None:
    hands.destroy(tx, person.key)
    tx.db.execute(schema.memberships.delete().where(schema.memberships.c.person == person.key))
    tx.db.execute(schema.people.delete().where(schema.people.c.key == person.key))
    throttle.forget(tx, throttle.subject(tx, "id", person.id))
    _redact_notes(tx, _redactor(person))


def _redactor(person: Person) -> Callable[[str], str]:
    """Replaces the ID, the name and each part of the name, however they were capitalised or accented."""
    mask = f"[{pseudonym(person.key)}]"
    parts = {word for word in WORD.findall(fold_accents(person.name)) if len(word) >= SHORTEST_TELLING_WORD}
    # Some scripts put no space between words, so only Latin letters and digits count as going on.
    phrases = "|".join(re.escape(phrase) for phrase in (person.name, person.id) if phrase)
    whole = re.compile(rf"(?<![a-z0-9])(?:{phrases})(?![a-z0-9])", re.IGNORECASE)

    def redact(text: str) -> str:
        pieces = whole.split(text)
        return mask.join(WORD.sub(lambda w: mask if fold_accents(w[0]) in parts else w[0], p) for p in pieces)

    return redact


def _redact_notes(tx: Transaction, redact: Callable[[str], str]) -> None:
    noted = select(events.c.id, events.c.note, events.c.door, events.c.sequence).where(
        events.c.note.is_not(None)
    )
    for event_id, sealed, door, sequence in tx.db.execute(noted).all():
        with suppress(Damaged):  # unreadable already
            note = chain.read_note(tx.data_key, sealed, door, sequence)
            if (redacted := redact(note)) != note:
                sealed = chain.seal_note(tx.data_key, redacted, door, sequence)
                tx.db.execute(events.update().where(events.c.id == event_id).values(note=sealed))
    for hold in holds.load(tx):
        sealed = holds.seal_reason(tx, redact(hold.reason))
        tx.db.execute(schema.holds.update().where(schema.holds.c.id == hold.id).values(note=sealed))
