"""Reading an xlsx file as text.

A few kilobytes of xlsx can stand for gigabytes of cells. So a child process reads it, with bounds on its
memory and its time, and the door that shares a process with the desk never notices.
"""

import io
import json
import os
import resource
import subprocess
import sys
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from enrollment.errors import Refused
from enrollment.roster.spreadsheet import LAST_LINE, MAX_COLUMNS, Rows, filled, plain

UNCALCULATED = "#UNCALCULATED"  # stands for a formula that a program saved without its result
ZIP_SIGNATURE = b"PK\x03\x04"
OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
MAX_UNPACKED_BYTES = 100_000_000  # a small zip file can unpack to gigabytes
MAX_CELL_CHARACTERS = 32_767  # Excel's own limit
MAX_CHARACTERS = 40_000_000  # in all, with one more for each cell
MAX_MEMORY_BYTES = 500_000_000  # of the reading process, so that the door keeps its own
MAX_SECONDS = 180
NICENESS = 10
TOO_MUCH = "it holds more than any roster would"

Cells = Iterator[tuple[int, Sequence[Any]]]  # line number and cells, as openpyxl gives them


def is_workbook(data: bytes) -> bool:
    if data.startswith(OLD_EXCEL_SIGNATURE):
        raise Refused("This is an old .xls file, or has a password. Save it as .xlsx or as CSV.")
    return data.startswith(ZIP_SIGNATURE)


def sheets(data: bytes, limit: int) -> dict[str, Rows]:
    """The visible sheets by title, each with at most `limit` rows."""
    command = [sys.executable, "-P", "-m", __name__, str(limit)]
    try:
        child = subprocess.run(command, input=data, capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        cause = "it takes too long"
    else:
        if child.returncode == 0:
            return {title: list(map(tuple, rows)) for title, rows in json.loads(child.stdout).items()}
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200] or TOO_MUCH
    raise Refused(f"Cannot read the workbook ({cause}). Save the roster alone, as .xlsx or as CSV.")


def _read(data: bytes, limit: int) -> dict[str, Rows]:
    import openpyxl  # only the child needs it

    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(TOO_MUCH)
    lines = characters = 0

    @cache
    def book(*, results: bool) -> Any:
        return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results)

    def cells(title: str, *, results: bool) -> Cells:
        nonlocal lines, characters
        sheet = book(results=results)[title]
        sheet.reset_dimensions()  # some programs state them wrongly, which would cut rows off
        for line, row in enumerate(sheet.iter_rows(), 1):
            lines += 1
            if line > LAST_LINE or lines > 4 * LAST_LINE:
                raise ValueError("it has a row beyond the last that a spreadsheet can have")
            if row:
                lengths = [len(cell.value) for cell in row[: MAX_COLUMNS + 1] if isinstance(cell.value, str)]
                characters += len(row) + sum(lengths)
                if characters > MAX_CHARACTERS or max(lengths, default=0) > MAX_CELL_CHARACTERS:
                    raise ValueError(TOO_MUCH)
                yield line, row[: MAX_COLUMNS + 1]

    titles = [sheet.title for sheet in book(results=False).worksheets if sheet.sheet_state == "visible"]
    return {
        title: filled(_texts(cells(title, results=False), cells(title, results=True)), limit)
        for title in titles
    }


def _texts(written: Cells, calculated: Cells) -> Iterator[tuple[int, list[str]]]:
    """openpyxl gives either formulas or their results. The results are read only up to the last formula."""
    for line, cells in written:
        if any(cell.data_type == "f" for cell in cells):
            saved = next(row for number, row in calculated if number == line)
            yield line, list(map(_result_text, cells, saved))
        else:
            yield line, list(map(_cell_text, cells))


def _result_text(cell: Any, result: Any) -> str:
    lacking = cell.data_type == "f" and result.value is None and result.data_type != "str"
    return UNCALCULATED if lacking else _cell_text(result)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    # A spreadsheet keeps 15 digits. A longer number has lost some, and its exponent will say so.
    if type(value) in (int, float) and value == int(value):
        padding = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(padding) if value < 10**15 else f"{value:E}"
    return "" if value is None else plain(str(value))


def _main() -> None:
    os.nice(NICENESS)
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    sys.modules["numpy"] = None  # type: ignore[assignment]  # or openpyxl loads it, with memory for each core
    warnings.simplefilter("ignore")  # about styles and extensions that it passes over
    try:
        sys.stdout.write(json.dumps(_read(sys.stdin.buffer.read(), int(sys.argv[1]))))
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        sys.exit(str(error) or TOO_MUCH)


if __name__ == "__main__":
    _main()
