"""The backup file: every table, from one snapshot, encrypted.

It starts with SIGNATURE and a line of JSON that names the schema and holds the wrapped data key. Numbered,
sealed frames follow, each with some rows of one table, and an empty frame ends it. So a file that was cut
short, altered or spliced is refused, and memory stays flat whatever the size of the site.
"""

import io
import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path
from typing import IO, Any

from sqlalchemy import Connection, MetaData, select

from enrollment.crypto import keys
from enrollment.crypto.files import private_file
from enrollment.crypto.keys import UNIQUE_BYTES, DataKey
from enrollment.db import schema
from enrollment.errors import Damaged, Refused

SIGNATURE = b"hand-kiosk backup 1\n"
ROWS_PER_FRAME = 250
LENGTH_BYTES = 4
MAX_HEADER_BYTES = 4096  # it is read before anything has proved the file genuine
MAX_FRAME_BYTES = 2**30  # so that a damaged length cannot ask for all the memory


@dataclass(frozen=True)
class Contents:
    schema: str
    data_key: DataKey
    batches: Iterator[tuple[str, list[dict[str, Any]]]]  # a table's name, and some of its rows


def write(db: Connection, data_key: DataKey, version: str, path: Path) -> None:
    """The release whose schema is `version` can restore it, and so can every later one."""
    wrapped = db.execute(select(schema.site.c.wrapped_key)).scalar_one()
    fields = {"schema": version, "key": wrapped.hex(), "salt": secrets.token_hex(UNIQUE_BYTES)}
    header = json.dumps(fields).encode() + b"\n"
    key = data_key.derive("backup", header)
    with private_file(path) as file:
        file.write(SIGNATURE + header)
        for number, frame in enumerate(_frames(db)):
            sealed = key.seal(frame, "backup", number)
            file.write(len(sealed).to_bytes(LENGTH_BYTES) + sealed)


def read(file: IO[bytes], key_file: Path) -> Contents:
    if file.read(len(SIGNATURE)) != SIGNATURE:
        raise Refused("This is not a hand-kiosk backup, or a newer release made it.")
    header = file.readline(MAX_HEADER_BYTES)
    try:
        fields = json.loads(header)
        version, wrapped = str(fields["schema"]), bytes.fromhex(fields["key"])
    except (ValueError, KeyError, TypeError):
        raise _damaged() from None
    data_key = keys.unwrap(wrapped, key_file, "backup")
    return Contents(version, data_key, _batches(file, data_key.derive("backup", header)))


def _frames(db: Connection) -> Iterator[bytes]:
    # Reflected, since the schema may be an earlier one, about to be migrated.
    tables = MetaData()
    tables.reflect(db, only=lambda name, _: name in schema.metadata.tables)
    for table in tables.sorted_tables:
        if schema.metadata.tables[table.name].info != schema.TRANSIENT:
            rows = db.execute(select(table).execution_options(yield_per=ROWS_PER_FRAME))
            for batch in rows.partitions():
                yield _pack([table.name, table.c.keys(), [tuple(row) for row in batch]])
    yield b""


def _batches(file: IO[bytes], key: DataKey) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for number in count():
        length = min(int.from_bytes(file.read(LENGTH_BYTES)), MAX_FRAME_BYTES)
        try:
            frame = key.unseal(file.read(length), "backup", number)
        except Damaged:
            raise _damaged() from None
        if not frame:
            return
        table, columns, rows = _unpack(frame)
        yield table, [dict(zip(columns, row, strict=True)) for row in rows]


def _pack(value: Sequence[object]) -> bytes:
    """A line of JSON, followed by the byte strings that it refers to."""
    blobs = []

    def stand_in(item: date | bytes) -> dict[str, object]:
        if isinstance(item, date):
            return {"$date": item.isoformat()}
        blobs.append(item)
        return {"$bytes": len(item)}

    return b"".join([json.dumps(value, default=stand_in).encode(), b"\n", *blobs])


def _unpack(frame: bytes) -> Any:
    stream = io.BytesIO(frame)

    def original(item: dict[str, Any]) -> object:
        if "$date" in item:
            return date.fromisoformat(item["$date"])
        return stream.read(item["$bytes"]) if "$bytes" in item else item

    return json.loads(stream.readline(), object_hook=original)


def _damaged() -> Damaged:
    return Damaged("The backup is cut short or damaged. Copy it again, or use an earlier one.")
