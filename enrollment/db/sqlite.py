"""What is particular to SQLite: private files, the write-ahead log, and wiping deleted data."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, QueuePool, create_engine, event
from sqlalchemy.exc import DisconnectionError

from enrollment.crypto.files import PRIVATE_MODE, inherit_owner, keep_private
from enrollment.errors import SiteError

LOCK_WAIT_SECONDS = 5.0
# A checkpoint holds up writers while it waits for readers, so it waits in short turns.
CHECKPOINT_TURN_SECONDS = 0.05


def create_file(path: Path) -> None:
    if path.exists():
        return
    try:
        path.touch(PRIVATE_MODE)
    except OSError as error:
        raise SiteError(f"Cannot create the database {path}: {error.strerror}.") from None
    inherit_owner(path, path.parent)


def engine(path: Path) -> Engine:
    made = create_engine(
        "sqlite://",
        creator=lambda: _connect(path, LOCK_WAIT_SECONDS),
        poolclass=QueuePool,
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(made, "checkout")
    def follow_the_file(_connection: Any, record: Any, _proxy: Any) -> None:
        """An open connection would go on reading a database that was since deleted or replaced."""
        inode = _inode(path)
        if record.info.setdefault("inode", inode) != inode:
            raise DisconnectionError

    return made


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        raise SiteError(
            f"The database {path} is missing. Check store.url, or run `hand-kiosk restore`."
        ) from None
    except OSError as error:
        raise SiteError(
            f"Cannot open the database {path}: {error.strerror}. Run this as the user who owns the site."
        ) from None


def _connect(path: Path, wait: float) -> sqlite3.Connection:
    _inode(path)
    keep_private(path)  # SQLite gives its other files the same mode and owner
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=rw", wait, isolation_level=None, check_same_thread=False, uri=True
    )
    connection.executescript("""
        PRAGMA journal_mode = WAL;
        PRAGMA journal_size_limit = 16777216;
        PRAGMA synchronous = FULL;
        PRAGMA secure_delete = ON;
        PRAGMA temp_store = MEMORY;
        PRAGMA foreign_keys = ON;
    """)
    return connection


def scratch_connection() -> sqlite3.Connection:
    """A database in a temporary file without a name, of which even a crash leaves nothing."""
    return sqlite3.connect("")


def rewrite_people(path: Path) -> None:
    """Write the table of people afresh.

    secure_delete wipes a deleted row, but not the copies that it left in the slack of other pages as the
    table grew. Emptying a table wipes all of its pages, and unlike VACUUM it does not copy every hand.
    """
    with closing(_connect(path, LOCK_WAIT_SECONDS)) as connection:
        connection.executescript("""
            PRAGMA foreign_keys = OFF;
            BEGIN IMMEDIATE;
            CREATE TEMP TABLE kept AS SELECT * FROM people;
            DELETE FROM people;
            INSERT INTO people SELECT * FROM kept;
            COMMIT;
        """)


def empty_log(path: Path, patience: float) -> bool:
    """Cut the write-ahead log to nothing. False if a reader, such as a backup, outlasted our patience."""
    deadline = time.monotonic() + patience
    with closing(_connect(path, CHECKPOINT_TURN_SECONDS)) as connection:
        while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                return False
            time.sleep(4 * CHECKPOINT_TURN_SECONDS)
    return True
