"""Opening a site's store, and the transactions through which everything else reads and writes it."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, inspect, select, text

from enrollment.backup import folder, format
from enrollment.crypto import keys
from enrollment.crypto.files import keep_private
from enrollment.crypto.keys import UNIQUE_BYTES, DataKey
from enrollment.db import database, migrations, sqlite
from enrollment.db.database import BEGIN_READING, BEGIN_WRITING, Database
from enrollment.db.schema import SCHEMA_VERSION, groups, site
from enrollment.errors import SiteError, Unavailable
from enrollment.log import chain
from enrollment.log.catalogue import Action

DEFAULT_DOOR = "main"
EVERYONE = "Everyone"  # a new site's one group: every door at any hour
SCRUB_PATIENCE_SECONDS = 10.0
SITE_AND_SCHEMA = text("SELECT id, wrapped_key, version_num FROM site, alembic_version")


@dataclass(frozen=True)
class Transaction:
    db: Connection
    data_key: DataKey
    now: datetime
    actor: str | None = None
    door: str = DEFAULT_DOOR
    entries: list[chain.LogEntry] = field(default_factory=list)

    def log(self, kind: str, **details: Any) -> None:
        """Add an event, which commits with the change or not at all."""
        self.entries.append(chain.LogEntry(self.now, kind, self.actor, **details))

    def next_revision(self) -> int:
        bump = site.update().values(revision=site.c.revision + 1).returning(site.c.revision)
        return int(self.db.execute(bump).scalar_one())


@dataclass
class Store:
    """One site, as one door or desk sees it. Safe to share between threads."""

    database: Database
    key_file: Path
    door: str = DEFAULT_DOOR
    now: Callable[[], datetime] = lambda: datetime.now(UTC)
    _data_keys: dict[str, DataKey] = field(default_factory=dict)
    _wrappings_seen: set[bytes] = field(default_factory=set)  # a new one means that the key was rotated
    _preconditions: list[Callable[[], None]] = field(default_factory=list)

    def provided(self, check: Callable[[], None]) -> Self:
        """The same store, whose next change goes ahead only if `check` raises nothing.

        The check may only read. It runs under the write lock, so nothing can come between it and the change.
        """
        return replace(self, _preconditions=[check])

    def at(self, door: str) -> Self:
        """The same store, as another door sees it."""
        return replace(self, door=door)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self.database.transaction(BEGIN_READING) as db:
            yield Transaction(db, self._data_key(db), self.now(), door=self.door)

    @contextmanager
    def writing(self, actor: str | None = None, *, about: str | None = None) -> Iterator[Transaction]:
        """`about` names a door into whose log the events go, in place of this one's."""
        with self.database.transaction(BEGIN_WRITING) as db:
            while self._preconditions:
                self._preconditions.pop()()
            tx = Transaction(db, self._data_key(db), self.now(), actor, self.door)
            yield tx
            if tx.entries:
                chain.append(db, tx.data_key, about or self.door, tx.entries, by_its_clock=not about)

    def close(self) -> None:
        self.database.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _data_key(self, db: Connection) -> DataKey:
        """Looked up for each transaction: a restore or an upgrade may have happened under a running door."""
        site_id, wrapped, version = db.execute(SITE_AND_SCHEMA).first() or (None, b"", None)
        if site_id is None or version != SCHEMA_VERSION:
            raise SiteError("The database was upgraded or emptied. Upgrade hand-kiosk here, or restore it.")
        if site_id not in self._data_keys:
            self._data_keys[site_id] = keys.unwrap(wrapped, self.key_file, "database")
        elif wrapped not in self._wrappings_seen and (handed := db.scalar(select(site.c.handed_key))):
            keys.take_over(handed, self._data_keys[site_id], self.key_file)
        self._wrappings_seen.add(wrapped)
        return self._data_keys[site_id]


def create_store(url: str, key_file: Path, door: str = DEFAULT_DOOR) -> Store:
    """Make a new site. A key file that is already there is used, never replaced."""
    with ExitStack() as on_failure:
        store = on_failure.enter_context(Store(database.connect(url, create=True), key_file, door))
        with store.database.transaction(BEGIN_WRITING) as db:
            if schema_version(db):
                raise SiteError("This database already holds a site. To join it, copy its key file here.")
            if not key_file.exists():
                keys.write_key_file(key_file, [DataKey()])
            migrations.upgrade(db)
            db.execute(groups.insert().values(name=EVERYONE))
            data_key = DataKey()
            db.execute(
                site.insert().values(
                    id=secrets.token_hex(UNIQUE_BYTES),
                    wrapped_key=keys.wrap(data_key, keys.read_key_file(key_file)[0]),
                    revision=0,
                    lockdown=False,
                    scrub_due=False,
                    trusted_time=store.now(),
                    steady_seconds=0,
                    chains_signature=chain.chains_signature(db, data_key),
                )
            )
        on_failure.pop_all()
    return store


def open_store(url: str, key_file: Path, door: str = DEFAULT_DOOR, backups: Path | None = None) -> Store:
    """Open a site that exists. If an earlier release made it, back it up into `backups` and migrate it."""
    with ExitStack() as on_failure:
        store = on_failure.enter_context(Store(database.connect(url), key_file, door))
        with store.database.transaction(BEGIN_READING) as db:
            version = schema_version(db)
        if version is None:
            raise SiteError("The database holds no site. Check store.url, or run `hand-kiosk restore`.")
        if version != SCHEMA_VERSION:
            _migrate(store, backups or key_file.with_name("backups"))
        with store.reading():  # proves the key
            keep_private(key_file)
        with suppress(Unavailable):
            scrub(store, patient=False)  # in case an erasure was cut short
        on_failure.pop_all()
    return store


def _migrate(store: Store, backups: Path) -> None:
    """Both under one lock, so that the backup lacks nothing, and only one of a site's doors makes it."""
    with store.database.transaction(BEGIN_WRITING) as db:
        if (found := db.execute(SITE_AND_SCHEMA).first()) and found.version_num < SCHEMA_VERSION:
            data_key = keys.unwrap(found.wrapped_key, store.key_file, "database")
            try:
                path = folder.next_path(backups, found.id, store.now(), "before-upgrade")
                format.write(db, data_key, found.version_num, path)
            except OSError as error:
                raise SiteError(
                    f"The database needs migrating, but the backup that comes first cannot be written to "
                    f"{backups}: {error.strerror}. Mend that, or set backup.folder. Nothing was changed."
                ) from None
        migrations.upgrade(db)


def schema_version(db: Connection) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    version: str | None = db.scalar(text("SELECT version_num FROM alembic_version"))
    return version


def rotate_key(store: Store, actor: str) -> None:
    """Wrap the data key under a new site key. The file gains it first, so a crash at any point is safe."""
    with store.writing(actor) as tx:
        new = DataKey()
        keys.write_key_file(store.key_file, [new, *keys.read_key_file(store.key_file)])
        wrapped, handed = keys.wrap(tx.data_key, new), keys.hand_over(new, tx.data_key)
        tx.db.execute(site.update().values(wrapped_key=wrapped, handed_key=handed, scrub_due=True))
        tx.next_revision()
        tx.log(Action.KEY_ROTATED)
    scrub(store)


def scrub(store: Store, *, patient: bool = True) -> bool:
    """Wipe deleted data from SQLite's files, if that is due. False if it must be tried again later."""
    with store.reading() as tx:
        due, revision = tx.db.execute(select(site.c.scrub_due, site.c.revision)).one()
    if not due:
        return True
    if file := store.database.file:
        with database.plain_errors():
            sqlite.rewrite_people(file)
            if not sqlite.empty_log(file, SCRUB_PATIENCE_SECONDS if patient else 0):
                return False
    with store.writing() as tx:  # someone else's erasure may have come in meanwhile
        tx.db.execute(site.update().where(site.c.revision == revision).values(scrub_due=False))
    return True
