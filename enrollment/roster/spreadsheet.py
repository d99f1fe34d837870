"""Reading CSV and xlsx files as text, and writing CSV that a spreadsheet shows but never runs."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any

from enrollment.errors import Refused

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes UTF-8 for the local code page
FORMULA = re.compile(r"'*[=+\-@\t\r]")
TEXT_FORMULA = re.compile(r'="(.*)"')  # how some exports protect leading zeros
UNCALCULATED = "#UNCALCULATED"  # stands for a formula that a program saved without its result
SEPARATORS = ",;\t|"
MAX_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_COLUMNS = 200
ZIP_SIGNATURE = b"PK\x03\x04"
OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"

Rows = list[tuple[int, list[str]]]  # line number and cells
Cells = Iterator[tuple[int, Sequence[Any]]]  # the same, as openpyxl gives them


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> Iterator[str]:
    yield BYTE_ORDER_MARK + ",".join(header) + "\r\n"
    for row in rows:
        line = io.StringIO()
        # Quoted throughout, or a spreadsheet that splits at semicolons would find a new cell inside a name.
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(
            f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row
        )
        yield line.getvalue()


def is_workbook(data: bytes) -> bool:
    if len(data) > MAX_BYTES:
        raise Refused(f"The file is larger than {MAX_BYTES // 10**6} MB.")
    if data.startswith(OLD_EXCEL_SIGNATURE):
        raise Refused("This is an old .xls file, or has a password. Save it as .xlsx or as CSV UTF-8.")
    return data.startswith(ZIP_SIGNATURE)


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refused("The file's encoding is not UTF-8. Save it as CSV UTF-8, or as .xlsx.") from None


def csv_rows(text: str, separator: str, limit: int, *, strict: bool = True) -> Rows:
    """At most `limit` rows, the empty ones left out."""
    # Strict reading catches a quote that is never closed, but would also trip over spaces after one.
    text = re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text) if strict else text
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    try:
        return _filled(((reader.line_num, [_plain(cell) for cell in row]) for row in reader), limit)
    except csv.Error as error:
        raise Refused(
            f"Line {reader.line_num}: {error}. Look for a stray quotation mark up to there."
        ) from None


def sheets(data: bytes, limit: int) -> dict[str, Rows]:
    """The visible sheets of a workbook, by title."""
    import openpyxl  # slow to import

    @cache
    def book(*, results: bool) -> Any:
        return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results)

    def cells(title: str, *, results: bool) -> Cells:
        sheet = book(results=results)[title]
        sheet.reset_dimensions()  # some programs state them wrongly, which would cut rows off
        for line, row in enumerate(sheet.iter_rows(), 1):
            yield line, row[: MAX_COLUMNS + 1]

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks to more than any roster would")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it passes over
            titles = [
                sheet.title for sheet in book(results=False).worksheets if sheet.sheet_state == "visible"
            ]
            return {
                title: _filled(_texts(cells(title, results=False), cells(title, results=True)), limit)
                for title in titles
            }
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise Refused(f"Cannot read the workbook ({error}). Save it again as .xlsx or CSV UTF-8.") from None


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


def _filled(rows: Iterable[tuple[int, list[str]]], limit: int) -> Rows:
    return list(islice(((line, cells) for line, cells in rows if any(cells)), limit))


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    # A spreadsheet keeps 15 digits. A longer number has lost some, and its exponent will say so.
    if type(value) in (int, float) and value == int(value):
        padding = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(padding) if value < 10**15 else f"{value:E}"
    return "" if value is None else _plain(str(value))


def _plain(cell: str) -> str:
    """Without stray spaces, and without what marked the cell as text."""
    cell = " ".join(cell.split())
    if protected := TEXT_FORMULA.fullmatch(cell):
        return protected[1]
    return cell.removeprefix("'") if FORMULA.match(cell) or cell[1:].isdigit() else cell
