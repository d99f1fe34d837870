"""Restoring a backup: all of it or none, onto either database.

Where there is no site, the backup is taken at its word. Over its own site, it is a roll back.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, MetaData, create_engine, func, select

from enrollment.access import lockdown
from enrollment.backup import backup, format
from enrollment.backup.roll_back import RolledBack, roll_back
from enrollment.biometrics import hands
from enrollment.crypto import keys
from enrollment.db import database, migrations, schema, sqlite
from enrollment.db.database import BEGIN_READING, BEGIN_WRITING
from enrollment.db.schema import chains, hand_changes, site
from enrollment.db.store import DEFAULT_DOOR, Store, Transaction, open_store, schema_version, scrub
from enrollment.errors import Refused
from enrollment.log import chain
from enrollment.log.catalogue import Action
from enrollment.people import people


@dataclass(frozen=True)
class Restored:
    people: int
    lockdown: bool
    rolled_back: RolledBack | None = None
    undo: Path | None = None  # a backup of the site as it was just before


def restore(
    url: str,
    key_file: Path,
    path: Path,
    actor: str,
    door: str = DEFAULT_DOOR,
    *,
    replace: bool = False,
    backups: Path | None = None,
) -> Restored:
    """`backups` is the site's folder of backups, which gets one before a roll back."""
    with path.open("rb") as file:
        contents = format.read(file, key_file)
        with _staged(contents) as staged, Store(database.connect(url, create=True), key_file, door) as store:
            source = Transaction(staged, contents.data_key, store.now())
            rolled_back = undo = None
            if _holds_same_site(store, source, replace):
                open_store(url, key_file, door, backups).close()  # migrates it, if need be
                undo = backups and backup.write_next(store, actor, backups, "before-restore")
                with store.writing(actor) as tx:
                    rolled_back = roll_back(tx, source)
            else:
                _take_at_its_word(store, source, actor, replace)
            scrub(store)
            return Restored(people.count(store), lockdown.is_on(store), rolled_back, undo)


@contextmanager
def _staged(contents: format.Contents) -> Iterator[Connection]:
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


def _holds_same_site(store: Store, source: Transaction, replace: bool) -> bool:
    with store.database.transaction(BEGIN_READING) as db:
        if not schema_version(db) or db.scalar(select(site.c.id)) != source.db.scalar(select(site.c.id)):
            return False
        if replace:
            return True
        everyone = select(schema.people.c.key)
        lost = set(db.scalars(everyone)) - set(source.db.scalars(everyone))
    loss = f" The backup lacks {len(lost)} of its people, who would be dropped." if lost else ""
    raise Refused(
        f"This database holds the backup's site.{loss} To take back the access that was given since, add "
        "--replace. To go back to the backup exactly, restore it onto an empty database."
    )


def _take_at_its_word(store: Store, source: Transaction, actor: str, replace: bool) -> None:
    with store.database.transaction(BEGIN_WRITING) as db:
        migrations.upgrade(db)
        _check_vacant(db, replace)
        before = db.execute(select(site)).first()
        _copy(source.db, db)
        tx = Transaction(db, source.data_key, store.now(), actor)
        wrapped = keys.wrap(tx.data_key, keys.read_key_file(store.key_file)[0])
        db.execute(site.update().values(wrapped_key=wrapped, handed_key=None, lease_holder=None))
        db.execute(schema.doors.update().values(kiosk=None))  # other kiosks may take them over
        if before:  # a door may be running on it, and must load everything anew
            locked, revision = site.c.lockdown | before.lockdown, site.c.revision + before.revision
            db.execute(site.update().values(lockdown=locked, revision=revision, scrub_due=True))
            hands.mark_changed(tx, db.scalars(select(hand_changes.c.person)).all())
        tx.log(
            Action.RESTORED, detail=f"people: {db.scalar(select(func.count()).select_from(schema.people))}"
        )
        chain.append(db, tx.data_key, store.door, tx.entries)


def _check_vacant(db: Connection, replace: bool) -> None:
    """Such as `init` leaves it. Nothing of another site could be kept: it is all under another key."""
    if db.scalar(select(schema.people.c.key).limit(1)):
        raise Refused(
            "This database holds another site, with people of its own. Move it aside, or point store.url "
            "at an empty database, and restore again."
        )
    if db.scalar(select(chains.c.door).limit(1)) and not replace:
        raise Refused(
            "This database holds another site's log, but no people. To overwrite it, add --replace."
        )


def _copy(source: Connection, target: Connection) -> None:
    for table in reversed(schema.metadata.sorted_tables):
        target.execute(table.delete())
    for table in schema.metadata.sorted_tables:
        for rows in source.execute(select(table)).mappings().partitions(format.ROWS_PER_FRAME):
            target.execute(table.insert(), [dict(row) for row in rows])
