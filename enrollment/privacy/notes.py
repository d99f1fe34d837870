"""The reasons that staff typed, in events and holds, and taking people out of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, select

from enrollment.db import schema
from enrollment.db.schema import events
from enrollment.db.store import Store, Transaction, scrub
from enrollment.db.turns import batches
from enrollment.errors import Damaged, NotFound
from enrollment.log import chain
from enrollment.log.catalogue import Action
from enrollment.people.people import Person
from enrollment.privacy import holds, mentions
from enrollment.text import fold_accents


@dataclass(frozen=True)
class Note:
    number: int  # of its event or hold
    text: str
    about: tuple[str | None, ...]  # keys
    link: tuple[str, int] | None = None  # an event's door and sequence; None for a hold

    @property
    def place(self) -> str:
        return f"{'event' if self.link else 'hold'}-{self.number}"


@dataclass(frozen=True)
class Mention:
    """A reason that was left as it is, though some of its words may mean someone erased."""

    text: str
    words: tuple[str, ...]
    places: tuple[str, ...]  # such as "event-12" and "hold-3"


class Search:
    """For these people in every note. Begun while reading, it leaves little to do under the write lock."""

    def __init__(self, tx: Transaction, persons: Sequence[Person]) -> None:
        self.persons = persons
        keys = {person.key for person in persons}
        roster = tx.db.execute(select(schema.people.c.key, schema.people.c.name))
        self._redactor = mentions.Redactor(persons, [name for key, name in roster if key not in keys])
        self._found: list[int] = []
        self._searched_to = 0
        self._catch_up(tx)

    def redact(self, tx: Transaction) -> list[Mention]:
        self._catch_up(tx)
        places = defaultdict(list)
        for note in _numbered(tx, self._found):
            text = self._redactor.redact(note.text, note.about)
            _rewrite(tx, note, text)
            places[text].append(note.place)
        left = (Mention(text, self._redactor.likely_mentions(text), tuple(places[text])) for text in places)
        return [mention for mention in left if mention.words]

    def _catch_up(self, tx: Transaction) -> None:
        for note in _of_events(tx, events.c.id > self._searched_to):
            self._searched_to = note.number
            if self._redactor.concerns(note.text):
                self._found.append(note.number)


def redact(store: Store, actor: str, words: Mapping[str, Collection[str]]) -> None:
    """Take words out of reasons, by their place, as an admin decided."""
    with store.reading() as tx:
        numbers = [note.number for note in _of_events(tx, events.c.id > 0) if note.place in words]
    with store.writing(actor) as tx:
        notes = [note for note in _numbered(tx, numbers) if note.place in words]
        changed = [it.place for it in notes if _rewrite(tx, it, mentions.without(it.text, words[it.place]))]
        if not changed:
            raise NotFound("No typed reason there holds those words, so nothing was redacted.")
        tx.db.execute(schema.site.update().values(scrub_due=True))
        tx.log(Action.REASON_REDACTED, detail=", ".join(changed))
    scrub(store)


def named_in(store: Store, text: str) -> dict[str, str]:
    """The names that may be in this text, by key."""
    folded, columns = fold_accents(text), schema.people.c["key", "name", "folded_name"]
    with store.reading() as tx:
        return {key: name for key, name, mark in tx.db.execute(select(*columns)) if mark and mark in folded}


def without_the_erased(tx: Transaction, entry: chain.LogEntry) -> chain.LogEntry:
    """An event that has waited, as it would be had it been in the log during any erasure since."""
    if not entry.named:
        return entry
    roster = schema.people.c
    staying = set(tx.db.scalars(select(roster.key).where(roster.key.in_(entry.named))))
    if not (
        erased := [Person(key, "", tx.now, name) for key, name in entry.named.items() if key not in staying]
    ):
        return entry
    redactor = mentions.Redactor(erased, [entry.named[key] for key in staying])
    return replace(entry, note=redactor.redact(entry.note, about=()))


def _numbered(tx: Transaction, numbers: Sequence[int]) -> Iterator[Note]:
    """The notes of these events, and of every hold."""
    for batch in batches(numbers):
        yield from _of_events(tx, events.c.id.in_(batch))
    for hold in holds.load(tx):
        yield Note(hold.id, hold.reason, (hold.person,))


def _of_events(tx: Transaction, condition: ColumnElement[bool]) -> Iterator[Note]:
    columns = events.c["id", "note", "door", "sequence", "person", "other"]
    noted = select(*columns).where(events.c.note.is_not(None), condition).order_by(events.c.id)
    for number, sealed, door, sequence, *about in tx.db.execute(noted).all():
        with suppress(Damaged):  # unreadable already
            yield Note(
                number, chain.read_note(tx.data_key, sealed, door, sequence), tuple(about), (door, sequence)
            )


def _rewrite(tx: Transaction, note: Note, text: str) -> bool:
    if text == note.text:
        return False
    table = events if note.link else schema.holds
    sealed = chain.seal_note(tx.data_key, text, *note.link) if note.link else holds.seal_reason(tx, text)
    tx.db.execute(table.update().where(table.c.id == note.number).values(note=sealed))
    return True
