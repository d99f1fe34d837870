"""The people of a site. A person has a permanent random key; the ID that staff see is editable text."""

import re
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any, TypedDict, Unpack

from sqlalchemy import ColumnElement, and_, false, func, select, true

from enrollment.access import admin_only, clock
from enrollment.access.groups import for_newcomers
from enrollment.crypto import passwords
from enrollment.crypto.keys import UNIQUE_BYTES, new_salt
from enrollment.db import schema
from enrollment.db.schema import memberships, people, scans
from enrollment.db.store import Store, Transaction
from enrollment.errors import NotFound, Refused
from enrollment.log.catalogue import Action
from enrollment.people import rights
from enrollment.people.easy_pins import is_easy
from enrollment.text import MAX_ID_LENGTH, MAX_NAME_LENGTH, checked, fold, fold_accents, printable

MAX_CARD = 2**63 - 1
PIN_PATTERN = re.compile(r"[0-9]{6,12}")
NO_END_YEAR = 3000  # personnel systems write "no end" as 9999-12-31 or 4712-12-31


@dataclass(frozen=True)
class Person:
    key: str
    id: str
    created: datetime
    name: str = ""
    suspended: bool = False
    lapsed: str | None = None  # why an import suspended them, which a later one may undo
    visitor: bool = False
    valid_from: datetime | None = None
    valid_until: datetime | None = None  # the first moment that is no longer valid
    card: int | None = None
    consent_at: datetime | None = None
    consent_version: str | None = None
    last_used: datetime | None = None
    has_pin: bool = False
    has_duress_pin: bool = False
    groups: tuple[str, ...] = ()
    hands: Mapping[str, int] = field(default_factory=dict)  # scans by side

    @property
    def membership(self) -> str:
        """For staff, wherever they have just added or changed someone."""
        return f"in {', '.join(self.groups)}" if self.groups else "in no group, so no door opens for them"


class Details(TypedDict, total=False):
    name: str
    valid_from: datetime | None
    valid_until: datetime | None
    card: int | None
    groups: Sequence[str]


class Edits(Details, total=False):
    id: str


COLUMNS = [people.c[part.name] for part in fields(Person) if part.name in people.c]


def get(store: Store, key: str) -> Person:
    with store.reading() as tx:
        return require(tx, key)


def find(store: Store, id: str) -> Person | None:
    with store.reading() as tx:
        return with_id(tx, id)


def by_id(store: Store, id: str) -> Person:
    if person := find(store, id):
        return person
    raise NotFound(f"Nobody has the ID {id!r}.")


def search(
    store: Store, text: str = "", offset: int = 0, limit: int | None = 50, group: str = ""
) -> list[Person]:
    """People in order of name, for whom each word of the text is in their name or ID, or is their card."""
    order = people.c.folded_name, people.c.folded_id
    page = (
        select(people.c.folded_id).where(_matching(text, group)).order_by(*order).offset(offset).limit(limit)
    )
    with store.reading() as tx:
        return load(tx, people.c.folded_id.in_(page if limit is None else tx.db.scalars(page).all()))


def count(store: Store, text: str = "", group: str = "") -> int:
    with store.reading() as tx:
        return tx.db.execute(
            select(func.count()).select_from(people).where(_matching(text, group))
        ).scalar_one()


def add(store: Store, actor: str, id: str, **details: Unpack[Details]) -> Person:
    with store.writing(actor) as tx:
        return create(tx, id, details)


def edit(store: Store, actor: str, key: str, **edits: Unpack[Edits]) -> Person:
    with store.writing(actor) as tx:
        return update(tx, key, edits)


def suspend(store: Store, actor: str, key: str) -> None:
    with store.writing(actor) as tx:
        set_suspended(tx, key, True)


def resume(store: Store, actor: str, key: str) -> None:
    with store.writing(actor) as tx:
        set_suspended(tx, key, False)


def card_number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,30}", text.strip()):
        raise Refused(f"The card number {text!r} should be digits only.")
    return int(text)


def random_pin() -> str:
    while is_easy(pin := f"{secrets.randbelow(10**6):06d}"):
        pass
    return pin


def check_chosen_pin(pin: str, owner: Person) -> None:
    if not PIN_PATTERN.fullmatch(pin):
        raise Refused("A PIN is 6 to 12 digits.")
    if is_easy(pin, owner.id, str(owner.card)):
        raise Refused(
            "That PIN is too easy to guess: it repeats, counts, follows the keypad, or is their ID or card. "
            "Choose another, or take a random one."
        )


def set_pin(store: Store, actor: str, key: str, pin: str | None) -> None:
    with store.writing(actor) as tx:
        if pin is not None:
            check_chosen_pin(pin, require(tx, key))
        put_pin(tx, key, pin)


# The rest works within a transaction, for the other modules of the store.


def load(tx: Transaction, condition: ColumnElement[bool]) -> list[Person]:
    groups: dict[str, list[str]] = defaultdict(list)
    for key, group in tx.db.execute(select(memberships).join(people).where(condition)):
        groups[key].append(group)
    hands: dict[str, dict[str, int]] = defaultdict(dict)
    sides = select(scans.c.person, scans.c.side, func.count()).join(people).where(condition)
    for key, side, number in tx.db.execute(sides.group_by(scans.c.person, scans.c.side)):
        hands[key][side] = number
    has_pin = people.c.pin_hash.is_not(None)
    has_duress_pin = has_pin & people.c.duress_hash.is_not(None)
    query = select(*COLUMNS, has_pin.label("has_pin"), has_duress_pin.label("has_duress_pin")).where(
        condition
    )
    rows = tx.db.execute(query.order_by(people.c.folded_name, people.c.folded_id)).mappings()
    return [Person(**row, groups=tuple(sorted(groups[row["key"]])), hands=hands[row["key"]]) for row in rows]


def require(tx: Transaction, key: str) -> Person:
    for person in load(tx, people.c.key == printable(key)):
        return person
    raise NotFound("There is no such person. They may have been erased.")


def with_id(tx: Transaction, id: str) -> Person | None:
    return next(iter(load(tx, people.c.folded_id == fold(id))), None)


def create(tx: Transaction, id: str, details: Mapping[str, Any]) -> Person:
    person = newcomer(id, tx.now, details, group_names(tx))
    _check_unique(tx, person)
    admin_only.check_giving(tx, person.groups)
    insert(tx, [person])
    tx.next_revision()
    return person


def update(tx: Transaction, key: str, edits: Edits) -> Person:
    before = require(tx, key)
    after = revised(before, edits, group_names(tx))
    if changed := differences(before, after):
        _check_unique(tx, after)
        rights.check_allowed(admin_only.closed_to(tx, tx.actor), before, after)
        dated = {"until_set": clock.stamp(tx)} if after.valid_until != before.valid_until else {}
        tx.db.execute(people.update().where(people.c.key == key).values(columns(after) | dated))
        tx.db.execute(memberships.delete().where(memberships.c.person == key))
        join_groups(tx, [after])
        tx.next_revision()
        tx.log(
            Action.PERSON_EDITED,
            person=key,
            detail=", ".join(changed),
            change=rights.change(before, after),
        )
    return after


def set_suspended(tx: Transaction, key: str, suspended: bool) -> None:
    before = require(tx, key)
    after = replace(before, suspended=suspended)
    rights.check_allowed(admin_only.closed_to(tx, tx.actor), before, after)
    tx.db.execute(people.update().where(people.c.key == key).values(suspended=suspended, lapsed=None))
    tx.next_revision()
    action = Action.SUSPENDED if suspended else Action.RESUMED
    tx.log(action, person=key, change=rights.change(before, after))


def newcomer(id: str, now: datetime, details: Mapping[str, Any], known_groups: Mapping[str, str]) -> Person:
    person = revised(Person(secrets.token_hex(UNIQUE_BYTES), id, now), details, known_groups)
    return replace(person, groups=person.groups or for_newcomers(known_groups.values()))


def insert(tx: Transaction, newcomers: Sequence[Person]) -> None:
    tx.db.execute(people.insert(), [columns(person) | {"salt": new_salt()} for person in newcomers])
    join_groups(tx, newcomers)
    for person in newcomers:
        tx.log(Action.PERSON_ADDED, person=person.key, change=rights.change(None, person))


def join_groups(tx: Transaction, members: Sequence[Person]) -> None:
    if rows := [{"person": person.key, "group_name": group} for person in members for group in person.groups]:
        tx.db.execute(memberships.insert(), rows)


def group_names(tx: Transaction) -> dict[str, str]:
    return {fold(name): name for name in tx.db.scalars(select(schema.groups.c.name))}


def revised(person: Person, edits: Mapping[str, Any], known_groups: Mapping[str, str]) -> Person:
    """The person after these edits, tidied and checked."""
    person = replace(person, **edits)
    if person.valid_until and person.valid_until.year >= NO_END_YEAR:
        person = replace(person, valid_until=None)
    if person.valid_from and person.valid_until and person.valid_until <= person.valid_from:
        raise Refused("The validity ends before it starts.")
    if person.card is not None and not 0 <= person.card <= MAX_CARD:
        raise Refused(f"A card number lies between 0 and {MAX_CARD}.")
    for group in person.groups:
        if fold(group) not in known_groups:
            raise Refused(f"There is no group {group!r}. Make it first.")
    return replace(
        person,
        id=checked(person.id, "ID", MAX_ID_LENGTH),
        name=checked(person.name, "name", required=False),
        groups=tuple(sorted({known_groups[fold(group)] for group in person.groups})),
    )


def differences(before: Person, after: Person) -> list[str]:
    return [name.replace("_", " ") for name, value in vars(after).items() if value != getattr(before, name)]


def columns(person: Person) -> dict[str, Any]:
    folded = {"folded_id": fold(person.id), "folded_name": fold_accents(person.name)}
    return {column.name: getattr(person, column.name) for column in COLUMNS} | folded


def has_card(typed: str) -> ColumnElement[bool]:
    """A badge reader pads the number with zeros."""
    with suppress(Refused):
        if (card := card_number(typed)) <= MAX_CARD:
            return people.c.card == card
    return false()


def put_pin(tx: Transaction, key: str, pin: str | None) -> None:
    owner = require(tx, key)
    if pin:
        admin_only.check_giving(tx, owner.groups)
    theirs = people.c.key == key
    duress = tx.db.scalar(select(people.c.duress_hash).where(theirs)) if pin and owner.has_pin else None
    if pin and duress and passwords.matches(tx.data_key, key, pin, duress):
        raise Refused("That is their duress PIN. The two must differ.")
    hashed = pin and passwords.digest(tx.data_key, key, pin)
    tx.db.execute(people.update().where(theirs).values(pin_hash=hashed, duress_hash=duress))
    tx.next_revision()
    tx.log(Action.PIN_SET if pin else Action.PIN_REMOVED, person=key)


def _matching(text: str, group: str) -> ColumnElement[bool]:
    membership = select(memberships).where(memberships.c.person == people.c.key)
    return and_(
        membership.where(memberships.c.group_name == printable(group)).exists() if group else true(),
        *(
            people.c.folded_name.contains(fold_accents(word), autoescape=True)
            | people.c.folded_id.contains(fold(word), autoescape=True)
            | has_card(word)
            for word in text[:MAX_NAME_LENGTH].split()
        ),
    )


def _check_unique(tx: Transaction, person: Person) -> None:
    others = select(people.c.id).where(people.c.key != person.key)
    if taken := tx.db.scalar(others.where(people.c.folded_id == fold(person.id))):
        raise Refused(f"The ID {taken!r} is already in use.")
    if person.card is not None and (holder := tx.db.scalar(others.where(people.c.card == person.card))):
        raise Refused(f"Card {person.card} already belongs to {holder!r}.")
