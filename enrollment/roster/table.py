"""Finding the table in a roster file: its encoding, its separator or sheet, and its row of headings."""

from collections.abc import Callable
from dataclasses import dataclass

import chardet

from enrollment.errors import Refused
from enrollment.roster import spreadsheet, workbook
from enrollment.roster.spreadsheet import MAX_BYTES, MAX_COLUMNS, Rows
from enrollment.roster.vocabulary import Field

MAX_PEOPLE = 50_000
MAX_TITLE_ROWS = 50
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
CODE_PAGES = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}
# In a few names, the other pages cannot be told from the Western one: Muñoz would become Muńoz.
DISTINCT_CODE_PAGES = ("windows-1252", "windows-1251", "windows-1254")

FieldOf = Callable[[str], str | None]


@dataclass(frozen=True)
class Table:
    encoding: str | None  # None for a workbook
    headings: list[str]
    rows: Rows


def read(data: bytes, field_of: FieldOf, encoding: str | None = None, code_page: str | None = None) -> Table:
    """`code_page` is the site's usual one, for a file that is not in Unicode."""
    if len(data) > MAX_BYTES:
        raise Refused(f"The file is larger than {MAX_BYTES // 10**6} MB.")

    def likeness(row: tuple[int, list[str]]) -> tuple[int, int]:
        """To a row of headings: by those that are known, if an ID is among them, and then by its width."""
        fields = set(map(field_of, row[1][:MAX_COLUMNS])) - {None}
        return (len(fields), 0) if Field.ID in fields else (0, sum(map(bool, row[1])))

    def best(rows: Rows) -> tuple[int, int]:
        return max(map(likeness, rows[:MAX_TITLE_ROWS]), default=(0, 0))

    limit = MAX_TITLE_ROWS + MAX_PEOPLE + 2
    if workbook.is_workbook(data):
        encoding, sheets = None, workbook.sheets(data, limit)
        if len(titles := [title for title, rows in sheets.items() if best(rows)[0]]) > 1:
            raise Refused(f"The sheets {titles[0]!r} and {titles[1]!r} both look like a roster. Hide one.")
        rows = max(sheets.values(), key=best, default=[])
    else:
        encoding = encoding or _encoding(data, code_page)
        text = _decode(data, encoding)
        tops = {
            it: spreadsheet.csv_rows(text, it, MAX_TITLE_ROWS, strict=False) for it in spreadsheet.SEPARATORS
        }
        rows = spreadsheet.csv_rows(text, max(tops, key=lambda separator: best(tops[separator])), limit)
    if not rows:
        raise Refused("The file is empty.")
    (_, headings), *body = rows[rows.index(max(rows[:MAX_TITLE_ROWS], key=likeness)) :]
    if len(body) > MAX_PEOPLE:
        raise Refused(f"The file has more than {MAX_PEOPLE:,} people. Import it in parts.")
    if any(headings[MAX_COLUMNS:]):
        raise Refused(f"The file has more than {MAX_COLUMNS} columns. Delete those not needed.")
    # A report repeats its headings on each page.
    return Table(
        encoding, headings[:MAX_COLUMNS], [row for row in body if row[1][: len(headings)] != headings]
    )


def _encoding(data: bytes, code_page: str | None) -> str:
    candidates = (*UNICODE, *([code_page] if code_page else DISTINCT_CODE_PAGES))
    found = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=candidates, no_match_encoding="utf-8")
    return (found["encoding"] or "utf-8").lower()


def _decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix(spreadsheet.BYTE_ORDER_MARK)
    except UnicodeError:
        raise Refused(
            f"The file is not text in {encoding}. Choose its encoding, or save it as .xlsx."
        ) from None
    except (LookupError, ValueError):
        raise Refused(f"There is no encoding {encoding!r}. Use one like utf-16 or windows-1250.") from None
