"""Reading CSV as text, and writing CSV that a spreadsheet shows but never runs."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from enrollment.errors import Refused

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes UTF-8 for the local code page
FORMULA = re.compile(r"'*[=+\-@\t\r]")
TEXT_FORMULA = re.compile(r'="(.*)"')  # how some exports protect leading zeros
SEPARATORS = ",;\t|"
MAX_BYTES = 20_000_000
MAX_COLUMNS = 200
LAST_LINE = 2**20  # of any spreadsheet

Rows = list[tuple[int, list[str]]]  # line number and cells


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> Iterator[str]:
    yield BYTE_ORDER_MARK + ",".join(header) + "\r\n"
    for row in rows:
        line = io.StringIO()
        # Quoted throughout, or a spreadsheet that splits at semicolons would find a new cell inside a name.
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(
            f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row
        )
        yield line.getvalue()


def csv_rows(text: str, separator: str, limit: int, *, strict: bool = True) -> Rows:
    """At most `limit` rows, the empty ones left out."""
    # Strict reading catches a quote that is never closed, but would also trip over spaces after one.
    text = re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text) if strict else text
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    try:
        rows = (row[: MAX_COLUMNS + 1] for row in islice(reader, LAST_LINE))
        found = filled(((reader.line_num, list(map(plain, row))) for row in rows), limit)
    except csv.Error as error:
        raise Refused(
            f"Line {reader.line_num}: {error}. Look for a stray quotation mark up to there."
        ) from None
    if reader.line_num >= LAST_LINE:
        raise Refused(f"The file has more lines than a spreadsheet can have ({LAST_LINE:,}).")
    return found


def filled(rows: Iterable[tuple[int, list[str]]], limit: int) -> Rows:
    return list(islice(((line, cells) for line, cells in rows if any(cells)), limit))


def plain(cell: str) -> str:
    """Without stray spaces, and without what marked the cell as text."""
    cell = " ".join(cell.split())
    if protected := TEXT_FORMULA.fullmatch(cell):
        return protected[1]
    return cell.removeprefix("'") if FORMULA.match(cell) or cell[1:].isdigit() else cell
