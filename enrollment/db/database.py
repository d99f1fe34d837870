"""Transactions that mean the same on SQLite and PostgreSQL, and their failures in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from enrollment.db import sqlite
from enrollment.errors import Damaged, SiteError, StoreError, Unavailable

# One writer at a time, on either database. Readers see one snapshot and hold up nobody.
BEGIN_READING = {
    "sqlite": "BEGIN",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
}
BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    # The timeout frees the lock of a door that lost power in mid-transaction. The number spells "hand".
    "postgresql": "SELECT set_config('idle_in_transaction_session_timeout', '20s', true), "
    "pg_advisory_xact_lock(x'68616e64'::int)",
}

# SQLite's error names and PostgreSQL's SQLSTATE codes.
LOCKED = ("SQLITE_BUSY", "SQLITE_LOCKED", "55P03")
FULL = ("SQLITE_FULL", "53100")
CORRUPT = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "XX001", "XX002")
FORBIDDEN = ("SQLITE_CANTOPEN", "SQLITE_READONLY", "42501")


@dataclass(frozen=True)
class Database:
    engine: Engine
    file: Path | None  # None on PostgreSQL

    @contextmanager
    def transaction(self, begin: dict[str, str]) -> Iterator[Connection]:
        with plain_errors(), self.engine.begin() as db:
            db.exec_driver_sql(begin[db.dialect.name])
            yield db


def connect(url: str, *, create: bool = False) -> Database:
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = make_url("unknown://")
    if address.get_backend_name() == "sqlite" and address.database:
        file = Path(address.database)
        if create:
            sqlite.create_file(file)
        return Database(sqlite.engine(file), file)
    if address.get_backend_name() not in ("postgresql", "postgres"):
        raise SiteError("store.url must look like sqlite:///kiosk.db or postgresql://user@host/database.")
    try:
        from enrollment.db import postgresql
    except ImportError:
        raise SiteError("PostgreSQL needs an extra: pip install 'hand-kiosk[postgresql]'.") from None
    return Database(postgresql.engine(address), None)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise _explain(error.orig or error) from error
    except sqlite3.Error as error:
        raise _explain(error) from error


def _explain(error: BaseException) -> StoreError:
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    detail = str(error).partition("\n")[0]  # later lines may quote a row
    if code.startswith(LOCKED):
        return Unavailable("The database is locked by another program. Let it finish, or close it.")
    if code.startswith(FULL):
        return Unavailable("The database's disk is full. Free some space.")
    if code.startswith(CORRUPT):
        return Damaged(f"The database is damaged ({detail}). Move it aside and run `hand-kiosk restore`.")
    if code.startswith(FORBIDDEN):
        return Unavailable(f"The database is closed to this user ({detail}). Check its owner and its disk.")
    if code.startswith("SQLITE"):
        return Unavailable(f"The database failed ({detail}). Check that its disk is sound and not full.")
    return Unavailable(f"The database server is unreachable or failing ({detail}). Check it and store.url.")
