"""Bringing the copy's tables into line with the site's, by writing only the rows that differ."""

from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Table, bindparam, select

Rows = Mapping[Any, tuple[Any, ...]]  # by primary key


def read(db: Connection, table: Table) -> Rows:
    key_of = itemgetter(*(table.c.keys().index(column.key) for column in table.primary_key))
    return {key_of(row): row for row in map(tuple, db.execute(select(table)).all())}


def write(db: Connection, table: Table, rows: Rows, before: Rows | None) -> None:
    """`before` is what the table holds now, if that is known."""
    if before is None:
        db.execute(table.delete())
        before = {}
    if outdated := [row for key, row in before.items() if rows.get(key) != row]:
        by_key = (column == bindparam(column.key, type_=column.type) for column in table.primary_key)
        keys = [
            {column.key: row[column.key] for column in table.primary_key} for row in _named(table, outdated)
        ]
        db.execute(table.delete().where(*by_key), keys)
    insert(db, table, (row for key, row in rows.items() if before.get(key) != row))


def insert(db: Connection, table: Table, rows: Iterable[Iterable[Any]]) -> None:
    """Each row has every column, in the table's order."""
    if named := _named(table, rows):
        db.execute(table.insert(), named)


def _named(table: Table, rows: Iterable[Iterable[Any]]) -> list[dict[str, Any]]:
    names = table.c.keys()
    return [dict(zip(names, row, strict=True)) for row in rows]
