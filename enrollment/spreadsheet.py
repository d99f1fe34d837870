"""CSV that a spreadsheet shows as text, and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes UTF-8 for the local code page
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> Iterator[str]:
    yield BYTE_ORDER_MARK + ",".join(header) + "\r\n"
    for row in rows:
        line = io.StringIO()
        # Quoted throughout, or a spreadsheet that splits at semicolons would find a new cell inside a name.
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(
            f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row
        )
        yield line.getvalue()


def unescape(cell: str) -> str:
    """Undo what `csv_lines` does to text that looks like a formula."""
    return cell.removeprefix("'") if FORMULA.match(cell) else cell
