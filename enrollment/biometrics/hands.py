"""Enrolled hands: for each scan, the reference image and its template, as opaque, encrypted bytes."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, exists, select, true

from enrollment.access import admin_only
from enrollment.crypto.keys import DataKey, new_salt
from enrollment.db import schema
from enrollment.db.schema import hand_changes, model, scans, site
from enrollment.db.store import Store, Transaction
from enrollment.db.turns import batches
from enrollment.errors import Conflict, Damaged, NotFound, Refused
from enrollment.log.catalogue import Action
from enrollment.people import people
from enrollment.people.consent import record as record_consent
from enrollment.people.people import Person

SIDES = ("left", "right")

OWNED_SCANS = select(scans.c.id, scans.c.person, scans.c.side, schema.people.c.salt).join(schema.people)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class NewScan:
    scan: bytes
    template: bytes
    pipeline: int


@dataclass(frozen=True)
class StoredTemplate:
    id: int
    person: str
    side: str
    pipeline: int
    template: bytes


@dataclass(frozen=True)
class Changes:
    revision: int
    people: frozenset[str]  # whose hands came, changed or went
    model: int | None  # the stamp of the stored model


def enroll(
    store: Store,
    actor: str,
    id: str,
    side: str,
    new_scans: Sequence[NewScan],
    *,
    consent: str,
    name: str | None = None,
    groups: Sequence[str] = (),
    replace: bool = False,
    add: bool = False,
    if_revision: int | None = None,
) -> Person:
    """Store one hand, and its owner too if the ID is new. `consent` is the notice that they agreed to.

    `groups` are a new owner's. The scans may `replace` those of an enrolled hand, or `add` to them.
    `if_revision` is the revision against which the caller ruled out duplicates.
    """
    if side not in SIDES or not new_scans:
        raise Refused("A hand is left or right, and has at least one scan.")
    with store.writing(actor) as tx:
        if if_revision is not None and _changed_since(tx, if_revision):
            raise Conflict("Another hand was enrolled or removed just now. Try again.")
        person = people.with_id(tx, id) or people.create(tx, id, {"groups": groups})
        admin_only.check_giving(tx, person.groups)
        if side in person.hands and not (replace or add):
            raise Refused(
                f"The {side} hand of {person.id!r} is already enrolled. Replace it to enrol it anew."
            )
        owner = schema.people.c.key == person.key
        if name:
            named = people.revised(person, {"name": name}, people.group_names(tx))
            tx.db.execute(schema.people.update().where(owner).values(people.columns(named)))
        record_consent(tx, person.key, consent)
        if replace:
            tx.db.execute(scans.delete().where(scans.c.person == person.key, scans.c.side == side))
        key = _owner_key(
            tx, person.key, tx.db.execute(select(schema.people.c.salt).where(owner)).scalar_one()
        )
        for new in new_scans:
            scan_id = tx.next_revision()  # unlike a row number, never used twice
            tx.db.execute(
                scans.insert().values(
                    id=scan_id,
                    person=person.key,
                    side=side,
                    pipeline=new.pipeline,
                    template=key.seal(new.template, "template", scan_id, side, new.pipeline),
                    scan=key.seal(new.scan, "scan", scan_id, side),
                )
            )
        mark_changed(tx, [person.key])
        how = "" if side not in person.hands else ", anew" if replace else ", more scans"
        tx.log(Action.ENROLLED, person=person.key, detail=f"{side} hand{how}")
        return people.require(tx, person.key)


def revision(store: Store) -> int:
    with store.reading() as tx:
        return int(tx.db.execute(select(site.c.revision)).scalar_one())


def destroyed_since(store: Store, person: str, since: int) -> bool:
    with store.reading() as tx:
        last = tx.db.scalar(select(hand_changes.c.destroyed).where(hand_changes.c.person == person))
    return bool(last and last > since)


def changes(store: Store, since: int) -> Changes:
    """What a door that has loaded revision `since` must load again."""
    with store.reading() as tx:
        current = tx.db.execute(select(site.c.revision)).scalar_one()
        changed = _changed_since(tx, since if since <= current else 0)
        return Changes(current, changed, tx.db.scalar(select(model.c.stamp)))


def templates(
    store: Store,
    people: Collection[str] | None = None,
    on_damage: Callable[[int, str], None] | None = None,
) -> Iterator[StoredTemplate]:
    """Stream the templates of these people, or of everyone. Read the revision first, and `changes` after.

    A template that fails its check is left out, and `on_damage` gets its scan's id and its person.
    """
    if people is None:
        conditions: list[ColumnElement[bool]] = [true()]
    else:
        conditions = [scans.c.person.in_(batch) for batch in batches(people)]
    for condition in conditions:
        for key, row in _template_rows(store, condition):
            try:
                template = key.unseal(row.template, "template", row.id, row.side, row.pipeline)
            except Damaged:
                (on_damage or _warn_of_damage)(row.id, row.person)
            else:
                yield StoredTemplate(row.id, row.person, row.side, row.pipeline, template)


def owners_before(store: Store, pipeline: int) -> set[str]:
    """Who has a template that an earlier pipeline made."""
    with store.reading() as tx:
        return set(tx.db.scalars(select(scans.c.person).where(scans.c.pipeline < pipeline)))


def reference_scan(store: Store, scan_id: int) -> bytes:
    with store.reading() as tx:
        for _, scan in reference_scans(tx, scans.c.id == scan_id):
            return scan
    raise NotFound("That scan is no longer stored.")


def replace_templates(store: Store, rebuilt: Mapping[int, bytes], pipeline: int) -> None:
    """Store templates rebuilt from reference scans, by scan id. Any that went meanwhile are passed over."""
    for batch in batches(rebuilt):
        with store.writing() as tx:
            rows = tx.db.execute(OWNED_SCANS.where(scans.c.id.in_(batch))).all()
            for row in rows:
                key = _owner_key(tx, row.person, row.salt)
                sealed = key.seal(rebuilt[row.id], "template", row.id, row.side, pipeline)
                tx.db.execute(
                    scans.update().where(scans.c.id == row.id).values(template=sealed, pipeline=pipeline)
                )
            mark_changed(tx, {row.person for row in rows})


# The rest works within a transaction, for the other modules of the store.


def reference_scans(tx: Transaction, condition: ColumnElement[bool]) -> list[tuple[str, bytes]]:
    """The side and the image of each scan."""
    rows = tx.db.execute(OWNED_SCANS.add_columns(scans.c.scan).where(condition).order_by(scans.c.id))
    return [
        (row.side, _owner_key(tx, row.person, row.salt).unseal(row.scan, "scan", row.id, row.side))
        for row in rows
    ]


def destroy(tx: Transaction, person: str, side: str | None = None) -> None:
    """Delete a person's hands, or one, and a model that was fitted on them. Scrub afterwards.

    Their consent, and the key to their scans, go with the last hand.
    """
    theirs = scans.c.person == person
    tx.db.execute(scans.delete().where(theirs, scans.c.side == side if side else true()))
    if not side or not tx.db.scalar(select(exists().where(theirs))):
        forgotten = {"salt": new_salt(), "consent_at": None, "consent_version": None}
        tx.db.execute(schema.people.update().where(schema.people.c.key == person).values(forgotten))
    if person in (tx.db.scalar(select(model.c.fitted_on)) or ()):
        tx.db.execute(model.delete())
    mark_changed(tx, [person], destroyed=True)
    tx.db.execute(site.update().values(scrub_due=True))


def mark_changed(tx: Transaction, owners: Collection[str], *, destroyed: bool = False) -> None:
    now = tx.next_revision()
    marks = {"changed": now, "destroyed": now} if destroyed else {"changed": now}
    for batch in batches(owners):
        update = hand_changes.update().where(hand_changes.c.person.in_(batch)).values(marks)
        if new := set(batch) - set(tx.db.scalars(update.returning(hand_changes.c.person))):
            tx.db.execute(hand_changes.insert(), [{"person": key, "destroyed": 0} | marks for key in new])


def _owner_key(tx: Transaction, person: str, salt: bytes) -> DataKey:
    return tx.data_key.derive("hands", person, salt)


def _changed_since(tx: Transaction, since: int) -> frozenset[str]:
    return frozenset(tx.db.scalars(select(hand_changes.c.person).where(hand_changes.c.changed > since)))


def _template_rows(store: Store, condition: ColumnElement[bool]) -> Iterator[tuple[DataKey, Row[Any]]]:
    with store.reading() as tx:
        scan_ids = tx.db.scalars(select(scans.c.id).where(condition)).all()
    query = OWNED_SCANS.add_columns(scans.c.pipeline, scans.c.template)
    for batch in batches(scan_ids):
        with store.reading() as tx:
            rows = tx.db.execute(query.where(scans.c.id.in_(batch)).order_by(scans.c.id)).all()
        for row in rows:
            yield _owner_key(tx, row.person, row.salt), row


def _warn_of_damage(scan_id: int, person: str) -> None:
    logger.warning("Template %d of person %s was altered or moved, and is not used.", scan_id, person)
