"""What a roster file leaves open, and what staff have answered. The site remembers what will recur."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from sqlalchemy import select

from enrollment.db.schema import roster_terms
from enrollment.db.store import Store, Transaction
from enrollment.errors import NotFound
from enrollment.log.catalogue import Action
from enrollment.text import fold

IGNORE = "ignore"
ACTIVE, LAPSED = "active", "lapsed"
RENAME, SKIP = "rename", "skip"


class Topic(StrEnum):
    COLUMN = auto()  # a heading: a field, or IGNORE
    STATUS = auto()  # a word in a status column: ACTIVE or LAPSED
    GROUP = auto()  # a word in the column of groups: one of the site's, which imports then manage, or IGNORE
    NAME = auto()  # an ID that comes with a wholly different name: RENAME or SKIP
    ENCODING = auto()  # this and the next are about the whole file, and have no term
    DATE_ORDER = auto()


Terms = Mapping[tuple[Topic, str], str]  # the meaning of each folded term


@dataclass(frozen=True)
class Question:
    topic: Topic
    term: str
    choices: Sequence[str]
    cause: str  # why it is asked, as a sentence


def remembered(store: Store) -> Terms:
    with store.reading() as tx:
        rows = tx.db.execute(select(roster_terms).order_by(*roster_terms.primary_key))
        return {(Topic(topic), term): meaning for topic, term, meaning in rows}


def remember(tx: Transaction, terms: Terms) -> None:
    for (topic, term), meaning in terms.items():
        tx.db.execute(roster_terms.delete().where(roster_terms.c.topic == topic, roster_terms.c.term == term))
        tx.db.execute(roster_terms.insert().values(topic=topic, term=term, meaning=meaning))


def forget(store: Store, actor: str, word: str) -> None:
    """Whatever was remembered with this term or this meaning."""
    found = [key for key, meaning in remembered(store).items() if fold(word) in (key[1], fold(meaning))]
    if not found:
        raise NotFound(f"Nothing is remembered about {word!r}.")
    with store.writing(actor) as tx:
        for topic, term in found:
            tx.db.execute(roster_terms.delete().filter_by(topic=topic, term=term))
        tx.log(Action.ROSTER_TERM_FORGOTTEN, note=word)
