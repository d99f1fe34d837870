"""Where a door's copy of the site lies: one database to the store's code, but in two places.

The tables that are encrypted already, and are large, lie in a file. The rest, with people's names, lie in
memory, and reach that file only as one sealed image.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import QueuePool, create_engine

from enrollment.crypto import keys
from enrollment.crypto.files import private_folder
from enrollment.db import schema, sqlite
from enrollment.db.database import BEGIN_READING, BEGIN_WRITING, Database, plain_errors
from enrollment.errors import Damaged

ON_DISK = (schema.scans, schema.model, schema.failures)
IMAGE = "image"


class CopyFile:
    def __init__(self, path: Path, key_file: Path, door: str) -> None:
        self._path = path
        self._key_file = key_file
        self._context = (schema.SCHEMA_VERSION, door)
        # Memory belongs to a connection, so there is only one, and threads take turns at it.
        engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            pool_size=1,
            max_overflow=0,
            hide_parameters=True,
        )
        self.database = Database(engine, path)

    def exists(self) -> bool:
        return self._path.exists()

    def create(self) -> None:
        """With every table, all empty, in place of whatever was there."""
        self.delete()
        private_folder(self._path.parent)
        sqlite.create_file(self._path)
        with self.database.transaction(BEGIN_WRITING) as db:
            schema.metadata.create_all(db, [it for it in schema.metadata.sorted_tables if it not in ON_DISK])
            db.exec_driver_sql("CREATE TABLE alembic_version AS SELECT ? AS version_num", (self._context[0],))
            db.exec_driver_sql("CREATE TABLE disk.sealed (name TEXT PRIMARY KEY, data BLOB NOT NULL)")
            schema.metadata.create_all(db.execution_options(schema_translate_map={None: "disk"}), ON_DISK)

    def load(self) -> None:
        """Raises `Damaged` if the file was altered, or is of another door, site or release."""
        image = self.get(IMAGE)
        with self._connection() as connection:
            connection.deserialize(image)

    def save(self) -> None:
        with self._connection() as connection:
            connection.execute("VACUUM main")  # deleted rows leave traces in the slack of other pages
            image = connection.serialize()
        self.put(IMAGE, image)
        with self._connection() as connection:  # the write-ahead log still holds what was deleted
            connection.execute("PRAGMA disk.wal_checkpoint(TRUNCATE)")

    def get(self, name: str) -> bytes:
        with self.database.transaction(BEGIN_READING) as db:
            sealed = db.exec_driver_sql("SELECT data FROM sealed WHERE name = ?", (name,)).scalar() or b""
        for key in keys.read_key_file(self._key_file):
            with suppress(Damaged):
                return key.unseal(sealed, "offline copy", name, *self._context)
        raise Damaged(f"{self._path} was altered, or is of another door, site or release.")

    def put(self, name: str, data: bytes) -> None:
        sealed = keys.read_key_file(self._key_file)[0].seal(data, "offline copy", name, *self._context)
        with self.database.transaction(BEGIN_WRITING) as db:
            db.exec_driver_sql("INSERT OR REPLACE INTO sealed VALUES (?, ?)", (name, sealed))

    def close(self) -> None:
        self.database.engine.dispose()

    def delete(self) -> None:
        self.close()
        delete(self._path)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with plain_errors(), self.database.engine.connect() as db:
            assert isinstance(db.connection.driver_connection, sqlite3.Connection)
            yield db.connection.driver_connection

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect("file::memory:", isolation_level=None, check_same_thread=False, uri=True)
        connection.execute("ATTACH ? AS disk", [f"{self._path.absolute().as_uri()}?mode=rw"])
        connection.executescript("""
            PRAGMA disk.journal_mode = WAL;
            PRAGMA disk.synchronous = FULL;
            PRAGMA secure_delete = ON;
            PRAGMA temp_store = MEMORY;
        """)
        return connection


def delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
