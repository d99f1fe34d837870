"""Restoring a backup: all of it or none, onto either database, and without undoing what must stay done."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, MetaData, Row, Table, create_engine, func, select

from enrollment import backup, chain, database, erasure, hands, keys, migrations, people, schema, sqlite
from enrollment.actions import Action
from enrollment.database import BEGIN_WRITING
from enrollment.errors import Refused
from enrollment.schema import chains, hand_changes, site, tombstones
from enrollment.store import DEFAULT_DOOR, Store, Transaction, schema_version, scrub

# Over a later state of the same site these stay: the audit trail is not cut back, nor a dismissal undone.
HISTORY = {"events", "chains", "checkpoints", "holds", "staff", "sessions", "failures"}


@dataclass(frozen=True)
class Restored:
    people: int
    still_suspended: int
    still_erased: int


@dataclass(frozen=True)
class Existing:
    """What the database held before, as far as it outlives the restore."""

    site: Row[Any] | None = None
    logged: int = 0
    suspended: dict[str, str] = field(default_factory=dict)  # folded ID by key
    erased: dict[str, datetime] = field(default_factory=dict)
    destroyed: dict[str, int] = field(default_factory=dict)  # for everyone who ever had a hand


def restore(
    url: str, key_file: Path, path: Path, actor: str, door: str = DEFAULT_DOOR, *, replace: bool = False
) -> Restored:
    with path.open("rb") as file:
        contents = backup.read(file, key_file)
        with _staged(contents) as source, Store(database.connect(url, create=True), key_file, door) as store:
            with store.database.transaction(BEGIN_WRITING) as db:
                occupied = schema_version(db) is not None
                migrations.upgrade(db)
                existing = _survey(db) if occupied else Existing()
                if existing.logged and not replace:
                    raise Refused(
                        "This database holds a site that is in use. To overwrite it, add --replace."
                    )
                tx = Transaction(db, contents.data_key, store.now(), actor)
                _copy(source, db, existing)
                wrapped = keys.wrap(tx.key, keys.read_key_file(key_file)[0])
                db.execute(site.update().values(wrapped_key=wrapped, lease_holder=None, scrub_due=occupied))
                restored = _reapply(tx, existing)
                tx.log(Action.RESTORED, reason=f"{restored.people} people")
                chain.append(db, tx.key, door, tx.entries)
            scrub(store)
    return restored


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


def _survey(db: Connection) -> Existing:
    suspended = select(schema.people.c.key, schema.people.c.folded_id).where(schema.people.c.suspended)
    return Existing(
        db.execute(select(site)).first(),
        _events_ever(db),
        {row.key: row.folded_id for row in db.execute(suspended)},
        {row.person: row.erased for row in db.execute(select(tombstones))},
        _destructions(db),
    )


def _events_ever(db: Connection) -> int:
    return sum(db.scalars(select(chains.c.sequence)))


def _destructions(db: Connection) -> dict[str, int]:
    return {row.person: row.destroyed for row in db.execute(select(hand_changes))}


def _copy(source: Connection, target: Connection, existing: Existing) -> None:
    before, saved = existing.site, source.execute(select(site)).one()
    is_later = before is not None and before.id == saved.id and existing.logged >= _events_ever(source)
    tables = [table for table in schema.metadata.sorted_tables if not (is_later and table.name in HISTORY)]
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


def _reapply(tx: Transaction, existing: Existing) -> Restored:
    """Erase, destroy and suspend again, and have running doors load everything anew."""
    table = schema.people
    saved = _destructions(tx.db)
    suspended_ids = set(existing.suspended.values())
    suspended = erased = 0
    for key, folded_id, is_suspended in tx.db.execute(
        select(table.c.key, table.c.folded_id, table.c.suspended)
    ).all():
        if key in existing.erased:
            erasure.remove(tx, people.require(tx, key))
            erased += 1
            continue
        if existing.destroyed.get(key, 0) > saved.get(key, 0):
            hands.destroy(tx, key)
        if not is_suspended and (key in existing.suspended or folded_id in suspended_ids):
            tx.db.execute(table.update().where(table.c.key == key).values(suspended=True))
            suspended += 1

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
    return Restored(tx.db.execute(select(func.count()).select_from(table)).scalar_one(), suspended, erased)
