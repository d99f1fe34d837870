"""Restoring a backup: all of it or none, onto either database, and without undoing what must stay done."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, MetaData, Row, Table, bindparam, create_engine, func, select, true

from enrollment.access import access_diff
from enrollment.backup import backup
from enrollment.biometrics import hands
from enrollment.crypto import keys
from enrollment.db import database, migrations, schema, sqlite
from enrollment.db.database import BEGIN_WRITING
from enrollment.db.schema import chains, hand_changes, scans, site, tombstones
from enrollment.db.store import DEFAULT_DOOR, Store, Transaction, schema_version, scrub
from enrollment.errors import Refused
from enrollment.log import chain
from enrollment.log.actions import Action
from enrollment.people import people
from enrollment.people.people import Person
from enrollment.privacy import erasure
from enrollment.text import fold

# Over a later state of the same site these stay: the audit trail is not cut back, nor a dismissal undone,
# nor the doors opened on a holiday.
KEPT_TABLES = {"events", "chains", "checkpoints", "holds", "staff", "sessions", "failures", "holidays"}


@dataclass(frozen=True)
class Restored:
    people: int
    still_suspended: int
    still_erased: int
    to_check: tuple[str, ...] = ()  # IDs, suspended because the backup gave them access withdrawn since


@dataclass(frozen=True)
class Existing:
    """What the database held before, as far as it outlives the restore."""

    site: Row[Any] | None = None
    logged: int = 0
    people: dict[str, Person] = field(default_factory=dict)  # by key, as are the rest
    pins: dict[str, str | None] = field(default_factory=dict)
    erased: dict[str, datetime] = field(default_factory=dict)
    destroyed: dict[str, int] = field(default_factory=dict)  # for everyone who ever had a hand
    permits: access_diff.Permits = field(default_factory=dict)
    scans: set[int] = field(default_factory=set)


def restore(
    url: str, key_file: Path, path: Path, actor: str, door: str = DEFAULT_DOOR, *, replace: bool = False
) -> Restored:
    with path.open("rb") as file:
        contents = backup.read(file, key_file)
        with _staged(contents) as source, Store(database.connect(url, create=True), key_file, door) as store:
            with store.database.transaction(BEGIN_WRITING) as db:
                occupied = schema_version(db) is not None
                migrations.upgrade(db)
                tx = Transaction(db, contents.data_key, store.now(), actor)
                existing = _survey(tx) if occupied else Existing()
                if existing.logged and not replace:
                    raise _in_use(source, existing)
                is_later = _is_later(existing, source)
                _copy(source, db, existing, is_later)
                wrapped = keys.wrap(tx.data_key, keys.read_key_file(key_file)[0])
                db.execute(site.update().values(wrapped_key=wrapped, lease_holder=None, scrub_due=occupied))
                db.execute(schema.doors.update().values(kiosk=None))  # other kiosks may take them over
                erased = _erase_again(tx, existing)
                suspended = _suspend_again(tx, existing)
                to_check = _withdraw_again(tx, existing) if is_later else ()
                count = db.execute(select(func.count()).select_from(schema.people)).scalar_one()
                tx.log(Action.RESTORED, reason=f"people: {count}")
                chain.append(db, tx.data_key, door, tx.entries)
            scrub(store)
    return Restored(count, suspended, erased, to_check)


@contextmanager
def _staged(contents: backup.Contents) -> Iterator[Connection]:
    """The backup, checked to its end and migrated to today's schema, before the site is touched."""
    engine = create_engine("sqlite://", creator=sqlite.scratch_connection, hide_parameters=True)
    try:
        with database.plain_errors(), engine.begin() as db:
            migrations.upgrade(db, contents.schema)
            tables = MetaData()
            tables.reflect(db)
            for name, rows in contents.batches:
                db.execute(tables.tables[name].insert(), rows)
            migrations.upgrade(db)
            yield db
    finally:
        engine.dispose()


def _survey(tx: Transaction) -> Existing:
    db = tx.db
    return Existing(
        db.execute(select(site)).first(),
        _events_ever(db),
        {person.key: person for person in people.load(tx, true())},
        {row.key: row.pin_hash for row in db.execute(select(schema.people.c.key, schema.people.c.pin_hash))},
        {row.person: row.erased for row in db.execute(select(tombstones))},
        _destructions(db),
        access_diff.permits(tx),
        set(db.scalars(select(scans.c.id))),
    )


def _in_use(source: Connection, existing: Existing) -> Refused:
    lost = existing.people.keys() - set(source.scalars(select(schema.people.c.key)))
    loss = f" The backup lacks {len(lost)} of its people, who would be lost." if lost else ""
    return Refused(f"This database holds a site that is in use.{loss} To overwrite it, add --replace.")


def _is_later(existing: Existing, source: Connection) -> bool:
    """Whether the database holds a later state of the backup's own site."""
    same_site = existing.site is not None and existing.site.id == source.scalar(select(site.c.id))
    return same_site and existing.logged >= _events_ever(source)


def _events_ever(db: Connection) -> int:
    return sum(db.scalars(select(chains.c.sequence)))


def _destructions(db: Connection) -> dict[str, int]:
    return {row.person: row.destroyed for row in db.execute(select(hand_changes))}


def _copy(source: Connection, target: Connection, existing: Existing, is_later: bool) -> None:
    before, saved = existing.site, source.execute(select(site)).one()
    tables = [t for t in schema.metadata.sorted_tables if not (is_later and t.name in KEPT_TABLES)]
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        _copy_table(source, target, table)
    if before:
        carried = {
            "revision": max(before.revision, saved.revision),
            "lockdown": before.lockdown or saved.lockdown,
        }
        if is_later:
            carried |= {"chains_signature": before.chains_signature, "trusted_time": before.trusted_time}
        target.execute(site.update().values(carried))


def _copy_table(source: Connection, target: Connection, table: Table) -> None:
    for rows in source.execute(select(table)).mappings().partitions(backup.ROWS_PER_FRAME):
        target.execute(table.insert(), [dict(row) for row in rows])


def _erase_again(tx: Transaction, existing: Existing) -> int:
    """Returns how many were erased. Also has running doors load every hand anew."""
    saved = _destructions(tx.db)
    erased = 0
    for key in tx.db.scalars(select(schema.people.c.key)).all():
        if key in existing.erased:
            erasure.remove(tx, [people.require(tx, key)])
            erased += 1
        elif existing.destroyed.get(key, 0) > saved.get(key, 0):
            hands.destroy(tx, key)

    for key in existing.erased.keys() - set(tx.db.scalars(select(tombstones.c.person))):
        tx.db.execute(tombstones.insert().values(person=key, erased=existing.erased[key]))
    revision = tx.next_revision()
    tx.db.execute(schema.model.update().values(stamp=revision))
    tx.db.execute(hand_changes.delete())
    if marks := [
        {
            "person": key,
            "changed": revision,
            "destroyed": max(saved.get(key, 0), existing.destroyed.get(key, 0)),
        }
        for key in saved.keys() | existing.destroyed.keys()
    ]:
        tx.db.execute(hand_changes.insert(), marks)
    return erased


def _suspend_again(tx: Transaction, existing: Existing) -> int:
    """By ID too: the site may have been made anew, and have given the same people other keys."""
    keys = {key for key, person in existing.people.items() if person.suspended}
    ids = {fold(existing.people[key].id) for key in keys}
    keys |= _suspended_in_log(tx.db) - existing.people.keys()  # an earlier restore may have dropped them
    revived = [p for p in people.load(tx, ~schema.people.c.suspended) if p.key in keys or fold(p.id) in ids]
    _update(tx, [{"whom": person.key, "suspended": True} for person in revived])
    return len(revived)


def _suspended_in_log(db: Connection) -> set[str]:
    log = schema.events.c
    verdicts = select(log.person, log.kind).where(log.kind.in_([Action.SUSPENDED, Action.RESUMED]))
    latest = {row.person: row.kind for row in db.execute(verdicts.order_by(log.id))}
    return {key for key, kind in latest.items() if kind == Action.SUSPENDED}


def _withdraw_again(tx: Transaction, existing: Existing) -> tuple[str, ...]:
    """Keep today's PINs. Suspend whoever the backup gives more than they have today, and return their IDs."""
    _update(tx, [{"whom": key, "pin_hash": pin} for key, pin in existing.pins.items()])
    permits, gainers = access_diff.permits(tx), []
    saved_scans = tx.db.execute(select(scans.c.id, scans.c.person))
    other_hand = {scan.person for scan in saved_scans if scan.id not in existing.scans}
    for saved in people.load(tx, ~schema.people.c.suspended):
        if not (today := existing.people.get(saved.key)):
            continue
        replaced = saved.key in other_hand or saved.card not in (None, today.card)
        if replaced or access_diff.gains(today, existing.permits, saved, permits, tx.now):
            gainers.append(saved)
            tx.log(Action.SUSPENDED, person=saved.key, reason="the backup gave access withdrawn since")
    _update(tx, [{"whom": person.key, "suspended": True} for person in gainers])
    return tuple(person.id for person in gainers)


def _update(tx: Transaction, rows: list[dict[str, Any]]) -> None:
    if rows:
        tx.db.execute(schema.people.update().where(schema.people.c.key == bindparam("whom")), rows)
