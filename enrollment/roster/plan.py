"""What importing a roster file would change.

An import adds people and changes what the file states. It undoes its own suspensions but never those of
staff, and leaves alone the groups that no file has named. It records no consent, and erases nobody.
"""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from difflib import SequenceMatcher
from functools import cached_property
from operator import attrgetter
from typing import Any

from sqlalchemy import select, true

from enrollment.access import access_diff, admin_only
from enrollment.db.schema import site
from enrollment.db.store import Transaction
from enrollment.errors import Refused
from enrollment.people import people, rights
from enrollment.people.people import Person
from enrollment.roster.roster_file import Row
from enrollment.roster.terms import ACTIVE, LAPSED, RENAME, SKIP, Question, Terms, Topic
from enrollment.text import fold, fold_accents

BY_STATUS, BY_ABSENCE = "status", "absent"  # why an import suspended someone
MASS_SHARE, MASS_COUNT = 0.1, 5  # a loss of access is a mass change from both of these
ALIKE = 0.75  # difflib's ratio for two spellings of one name

_imported = attrgetter("id", "name", "valid_from", "valid_until", "card", "groups", "suspended", "lapsed")


@dataclass(frozen=True)
class Change:
    before: Person
    after: Person
    loses: bool  # some days, doors or hours
    gains: bool
    loses_now: bool


@dataclass
class Plan:
    revision: int  # of the store that it was made from
    current: int  # how many people are neither suspended nor past their end
    added: list[Person] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    unchanged: list[Person] = field(default_factory=list)
    absent: list[Person] = field(default_factory=list)  # not in the file; no visitors, nobody suspended
    questions: list[Question] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def losses(self) -> list[Change]:
        return [change for change in self.changed if change.loses]

    @property
    def gains(self) -> list[Change]:
        return [change for change in self.changed if change.gains]

    @property
    def other_changes(self) -> list[Change]:
        return [change for change in self.changed if not change.loses and not change.gains]

    @property
    def mass_loss(self) -> int:
        """How many lose access at once, if that is more than a sound file would cause."""
        lost = sum(change.loses_now for change in self.changed)
        many = lost >= MASS_COUNT and lost > MASS_SHARE * self.current
        return lost if many or (lost > 1 and 2 * lost > self.current) else 0

    @property
    def summary(self) -> str:
        return (
            f"{len(self.added)} new, {len(self.changed)} changed, {len(self.unchanged)} unchanged, "
            f"{len(self.absent)} not in the file"
        )

    @cached_property
    def digest(self) -> str:
        """Equal for two plans that do the same."""
        changes = [
            (it.before.key, _imported(it.before), _imported(it.after), it.loses, it.gains)
            for it in self.changed
        ]
        return hashlib.sha256(repr((list(map(_imported, self.added)), changes)).encode()).hexdigest()


def make(
    tx: Transaction,
    actor: str,
    rows: Sequence[Row],
    terms: Terms,
    managed: Collection[str],
    suspend_absent: bool,
) -> Plan:
    """`managed` are the groups that imports may take people out of."""
    if not rows:
        raise Refused("The file has headings, but nobody below them.")
    known = {fold(person.id): person for person in people.load(tx, true())}
    listed = {fold(row.id): row for row in rows}
    unlisted = [it for id, it in known.items() if id not in listed or terms.get((Topic.NAME, id)) == SKIP]
    unpadded = {person.id.lstrip("0"): person.id for person in unlisted if person.id.isdigit()}
    cards = {person.card: person.id for person in unlisted}
    groups, permits = people.group_names(tx), access_diff.permits(tx)
    closed = admin_only.closed_to(tx, actor)
    revision = tx.db.execute(select(site.c.revision)).scalar_one()
    plan = Plan(revision, sum(_is_current(person, tx.now) for person in known.values()))
    for id, row in listed.items():
        before, answer = known.get(id), terms.get((Topic.NAME, id))
        if answer == SKIP:
            continue
        try:
            if not before and (twin := unpadded.get(row.id.lstrip("0"))):
                raise Refused(
                    f"The ID {row.id!r} is {twin!r} but for leading zeros. Format that column as text."
                )
            after = _after(before, row, groups, managed, tx.now)
            rights.check_allowed(closed, before, after)
            if after.visitor and after != before:  # or the visitor's PIN would work on an employee's dates
                raise Refused(
                    f"The ID {row.id!r} is a visitor's. Erase the visitor, or give them another ID."
                )
            if after.card is not None and cards.setdefault(after.card, after.id) != after.id:
                raise Refused(f"Card {after.card} also belongs to {cards[after.card]!r}.")
        except Refused as error:
            raise Refused(f"Line {row.line}: {error}") from None
        if before is None:
            plan.added.append(after)
        elif after == before:
            plan.unchanged.append(after)
        else:
            plan.changed.append(_change(before, after, permits, tx.now))
            if answer != RENAME and changes_hands(before, after.name):
                cause = (
                    f"Line {row.line} calls the ID {before.id!r} {after.name!r}, but its hand or PIN is "
                    f"that of {before.name!r}. If the ID has changed hands, erase its old holder first."
                )
                plan.questions.append(Question(Topic.NAME, before.id, (RENAME, SKIP), cause))
    plan.absent = [it for it in unlisted if fold(it.id) not in listed and not it.visitor and not it.suspended]
    if suspend_absent:
        plan.changed += [_change(it, _lapse(it, BY_ABSENCE), permits, tx.now) for it in plan.absent]
    plan.warnings = _warnings(plan, listed, managed, tx.now)
    return plan


def changes_hands(holder: Person, name: str) -> bool:
    """Whether this name would seem to give their ID, and their hand or PIN with it, to somebody else."""
    return bool(holder.hands or holder.has_pin) and _is_another(holder.name, name)


def _after(
    before: Person | None, row: Row, groups: Mapping[str, str], managed: Collection[str], now: datetime
) -> Person:
    details: dict[str, Any] = {**row.details, **_validity(before, row.details, now)}
    if before and "groups" in details:
        details["groups"] = [*details["groups"], *(group for group in before.groups if group not in managed)]
    person = (
        people.revised(before, details, groups) if before else people.newcomer(row.id, now, details, groups)
    )
    if row.status == LAPSED:
        return _lapse(person, BY_STATUS)
    if person.lapsed == BY_ABSENCE or (person.lapsed and row.status == ACTIVE):
        return replace(person, suspended=False, lapsed=None)
    return person


def _lapse(person: Person, why: str) -> Person:
    by_staff = person.suspended and not person.lapsed
    return person if by_staff else replace(person, suspended=True, lapsed=why)


def _validity(before: Person | None, stated: Mapping[str, Any], now: datetime) -> dict[str, None]:
    """The date to drop, if the validity would otherwise end before it starts."""
    start = stated.get("valid_from", before and before.valid_from)
    end = stated.get("valid_until", before and before.valid_until)
    if not (start and end and end <= start):
        return {}
    if "valid_until" not in stated:  # a rehire: the end was that of their last time here
        return {"valid_until": None}
    return {"valid_from": None} if end <= now else {}


def _change(before: Person, after: Person, permits: access_diff.Permits, now: datetime) -> Change:
    def has_more(one: Person, other: Person) -> bool:
        more = other.suspended or access_diff.gains(other, permits, one, permits, now)
        return _is_current(one, now) and more

    def today(person: Person) -> Person:
        shut = not _is_current(person, now) or (person.valid_from or now) > now
        return replace(person, suspended=shut, valid_from=None, valid_until=None)

    loses = has_more(before, after)
    return Change(
        before, after, loses, has_more(after, before), loses and has_more(today(before), today(after))
    )


def _is_current(person: Person, now: datetime) -> bool:
    return not person.suspended and not (person.valid_until and person.valid_until <= now)


def _is_another(old: str, new: str) -> bool:
    """Whether two names have no word in common, however spelt. A marriage changes only one."""
    olds, news = (re.findall(r"\w{2,}", fold_accents(name)) for name in (old, new))
    pairs = ((one, other) for one in olds for other in news)
    return bool(olds) and old != new and all(SequenceMatcher(None, *pair).ratio() < ALIKE for pair in pairs)


def _warnings(plan: Plan, rows: Mapping[str, Row], managed: Collection[str], now: datetime) -> list[str]:
    everyone = [*plan.added, *(change.after for change in plan.changed), *plan.unchanged]
    listed = [(person, row) for person in everyone if (row := rows.get(fold(person.id)))]
    reinstated = [it.after for it in plan.changed if it.before.suspended and not it.after.suspended]
    kept = {
        group for it, row in listed if "groups" in row.details for group in it.groups if group not in managed
    }
    named = {
        "New people in no group, for whom no door opens": [
            it.id for it in plan.added if not it.groups and not it.suspended
        ],
        "Ended, since the file's end date lies before its start date": [
            it.id for it, row in listed if "valid_from" in row.details and not it.valid_from
        ],
        "Active again, but past an end date that the file leaves as it is": [
            it.id for it in reinstated if not _is_current(it, now)
        ],
        "Groups that people keep, since no file has named them": sorted(kept),
    }
    return [f"{what}: {_some(names)}." for what, names in named.items() if names]


def _some(names: Sequence[str], shown: int = 10) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")
