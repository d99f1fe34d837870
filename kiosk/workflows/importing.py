"""Importing a roster file: review it, answer what it leaves open, and apply exactly what was shown."""

import codecs
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial
from typing import Self

from enrollment import times
from enrollment.access import admin_only
from enrollment.db.store import Store
from enrollment.errors import Conflict, Refused
from enrollment.people import people
from enrollment.people.actor import Actor, Role
from enrollment.roster import columns, plan, roster_file, table, terms, vocabulary, writing
from enrollment.roster.columns import Column
from enrollment.roster.plan import Plan
from enrollment.roster.terms import ACTIVE, IGNORE, LAPSED, RENAME, SKIP, Question, Terms, Topic
from enrollment.text import MAX_NAME_LENGTH, checked, fold

TRIES = 3  # against changes elsewhere in the roster, which leave the plan as it is
ENCODING = Topic.ENCODING, ""
CHOICES: dict[Topic, Sequence[str]] = {
    Topic.COLUMN: columns.CHOICES,
    Topic.STATUS: (ACTIVE, LAPSED),
    Topic.NAME: (RENAME, SKIP),
    Topic.DATE_ORDER: times.DATE_ORDERS,
}


class MassChange(Refused):
    """So many would lose their access that the file is more likely wrong than right."""


@dataclass(frozen=True)
class Upload:
    """A file, and what staff have said about it."""

    data: bytes = field(repr=False)
    zone: tzinfo
    answers: Terms = field(default_factory=dict)
    suspend_absent: bool = False

    def answered(self, answers: Iterable[tuple[Topic, str, str]]) -> Self:
        given = {
            (topic, fold(term[:MAX_NAME_LENGTH])): _meaning(topic, meaning)
            for topic, term, meaning in answers
        }
        return replace(self, answers={**self.answers, **given})


@dataclass
class Review:
    """As far as the file could be understood. There is a plan only if there is no question and no problem."""

    upload: Upload
    encoding: str | None = None  # None for a workbook
    columns: Sequence[Column] = ()
    words: Terms = field(default_factory=dict)  # the statuses and groups as the file spells them
    questions: Sequence[Question] = ()
    problem: str = ""
    plan: Plan | None = None
    learnt: Terms = field(default_factory=dict)  # what the site will remember


def review(store: Store, actor: Actor, upload: Upload) -> Review:
    actor.require(Role.STAFF)
    found = Review(upload)
    try:
        _understand(store, actor, found)
    except Refused as refusal:  # another encoding or mapping may mend it, so what was found is kept
        found.problem = str(refusal)
    return found


def apply(store: Store, actor: Actor, shown: Review, *, allow_mass_change: bool = False) -> Plan:
    """All or nothing. Raises `Conflict` if the file would no longer do what was shown."""
    actor.require(Role.STAFF)
    if not shown.plan:
        raise Refused(shown.problem or " ".join(question.cause for question in shown.questions))
    if (lost := shown.plan.mass_loss) and not allow_mass_change:
        raise MassChange(
            f"Nothing was imported: {lost:,} of {shown.plan.current:,} people would lose access at once. "
            "The file may be cut off, or the wrong one."
        )
    fresh = shown
    for _ in range(TRIES):
        if not fresh.plan or fresh.plan.digest != shown.plan.digest:
            break
        with suppress(Conflict):
            writing.write(store, actor, fresh.plan, fresh.learnt)
            return fresh.plan
        fresh = review(store, actor, shown.upload)
    raise Conflict("The roster has changed since the preview, so nothing was imported. Look at it again.")


def _understand(store: Store, actor: Actor, found: Review) -> None:
    upload, remembered = found.upload, terms.remembered(store)
    known = {**remembered, **upload.answers}
    found.encoding = upload.answers.get(ENCODING)
    field_of = partial(columns.field_of, terms=known)
    contents = table.read(upload.data, field_of, found.encoding, remembered.get(ENCODING))
    found.encoding = contents.encoding
    found.columns = columns.interpret(contents, upload.answers, remembered)
    found.questions = [column.question for column in found.columns if column.doubt]
    if found.questions:
        return
    columns.require_id(found.columns)

    with store.reading() as tx:
        groups = people.group_names(tx)
    file = roster_file.read(contents, found.columns, known, groups, upload.zone)
    found.words, found.questions = file.words, file.questions
    if found.questions:
        return

    learnt = {key: meaning for key, meaning in upload.answers.items() if _recurs(key[0], meaning)}
    learnt |= {
        (topic, fold(word)): group for (topic, word), group in file.words.items() if topic is Topic.GROUP
    }
    named = {fold(group) for (topic, _), group in {**known, **learnt}.items() if topic is Topic.GROUP}
    managed = {name for folded, name in groups.items() if folded in named}
    with store.reading() as tx:
        # What is remembered steers an admin's nightly import, which may grant an admin-only group.
        if not admin_only.closed_to(tx, actor):
            found.learnt = {key: meaning for key, meaning in learnt.items() if remembered.get(key) != meaning}
        planned = plan.make(tx, actor, file.rows, known, managed, upload.suspend_absent)
    found.questions = planned.questions
    found.plan = None if planned.questions else planned


def _meaning(topic: Topic, typed: str) -> str:
    """In its one spelling, so that 'Valid until' is valid_until, and cp1250 is windows-1250."""
    typed = checked(typed, f"meaning of a {topic}")
    if topic is Topic.ENCODING:
        with suppress(LookupError):
            return {codecs.lookup(page).name: page for page in table.CODE_PAGES}[codecs.lookup(typed).name]
    if topic not in CHOICES:
        return IGNORE if fold(typed) == IGNORE else typed
    meaning: str | None = fold(typed)
    if meaning not in CHOICES[topic]:
        meaning = (vocabulary.usual_field if topic is Topic.COLUMN else vocabulary.usual_status)(typed)
    if not meaning or meaning not in CHOICES[topic]:
        raise Refused(f"A {topic} cannot mean {typed!r}. Use one of: {', '.join(CHOICES[topic])}.")
    return meaning


def _recurs(topic: Topic, meaning: str) -> bool:
    """A person's name does not, and the next file's dates may come from elsewhere."""
    return topic in (Topic.COLUMN, Topic.STATUS, Topic.GROUP) or meaning in table.CODE_PAGES
