"""Changing thousands of rows at once, without keeping a door from its log.

The rows first go into temporary tables, which takes no lock. Under the write lock the database then only
copies them across, at its own speed and not at Python's.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Column, Connection, MetaData, Table

from enrollment.db.database import Database, plain_errors
from enrollment.db.store import Store

BEGIN_STAGING = {"sqlite": "BEGIN", "postgresql": "SELECT 1"}


@dataclass(frozen=True)
class _OneConnection(Database):
    connection: Connection

    @contextmanager
    def transaction(self, begin: dict[str, str]) -> Iterator[Connection]:
        with plain_errors(), self.connection.begin():
            self.connection.exec_driver_sql(begin[self.connection.dialect.name])
            yield self.connection


@contextmanager
def staging(store: Store) -> Iterator[Store]:
    """The store, over one connection. It is closed at the end, and its temporary tables go with it."""
    with plain_errors(), store.database.engine.connect() as connection:
        try:
            yield replace(
                store, database=_OneConnection(store.database.engine, store.database.file, connection)
            )
        finally:
            connection.invalidate()


def stage(store: Store, name: str, like: Table, rows: Sequence[Mapping[str, Any]]) -> Table | None:
    """A temporary table of these rows, if there are any."""
    if not rows:
        return None
    columns = (Column(column, like.c[column].type) for column in rows[0])
    table = Table(f"staged_{name}", MetaData(), *columns, prefixes=["TEMPORARY"])
    with store.database.transaction(BEGIN_STAGING) as db:
        table.create(db)
        db.execute(table.insert(), rows)
    return table
