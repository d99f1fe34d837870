"""What a roster file says, as a personnel department saves it: CSV or xlsx, under headings of its own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import time, tzinfo
from typing import Any

from enrollment import times
from enrollment.access.groups import NAME_SEPARATORS
from enrollment.errors import Refused
from enrollment.people.people import card_number
from enrollment.roster import spreadsheet
from enrollment.roster.spreadsheet import Rows
from enrollment.text import fold, fold_accents

MAX_PEOPLE = 50_000
MAX_TITLE_ROWS = 50

WHO = "(employee|emp|staff|person|personnel|member|student|worker|user|payroll)"
NUMBER = "(id|number|no|nr|num|code)"
# Matched against a heading's letters alone, without anything in brackets.
HEADINGS = {
    "id": f"id|idnumber|idno|{WHO}{NUMBER}",
    "name": f"({WHO}|full|display)?name",
    "first name": "(first|given|fore)names?",
    "last name": "(last|family|sur)name",
    "valid_from": "(valid|access)?from|(access|contract)?starts?(date)?|hiredate|dateofhire",
    "valid_until": "(valid|access)?(until|till)|valid(to|thru|through)|(access|contract)?ends?(date)?"
    "|(expiry|expires|expiration|termination|leaving)(date|on)?",
    "card": f"(access)?(card|badge|fob){NUMBER}?",
    "groups": "(access)?groups?",
    "status": f"({WHO}|employment)?status",
    "suspended": "suspended",
    "active": "(is)?active",
}
DATES = ("valid_from", "valid_until")
YES = {"yes", "y", "true", "1", "x"}
NO = {"no", "n", "false", "0"}
# For each column that can suspend: the words that do, and the words that do not.
SUSPENSIONS = {
    "status": ({"suspended", "inactive", "terminated", "left", "disabled"}, {"active", "enabled", "current"}),
    "suspended": (YES, NO),
    "active": (NO, YES),
}
NOTHING = {"-", "\u2013", "\u2014", "n/a", "null", "\\n"}
SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|#+)")
MANGLED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+|\d+[.,]00?|\d{1,3}(,\d{3})+", re.IGNORECASE)
TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count)\b.*", re.IGNORECASE)
ONE_WORD = re.compile(r"\w[\w.@/-]*")


@dataclass(frozen=True)
class Row:
    line: int
    id: str
    details: Mapping[str, Any]  # only what the file states: an empty cell changes nothing


@dataclass(frozen=True)
class RosterFile:
    rows: list[Row]
    ignored: list[str]  # headings that mean nothing here


def read(data: bytes, zone: tzinfo, date_order: str | None = None) -> RosterFile:
    (_, headings), *body = _table(data)
    if len(body) > MAX_PEOPLE:
        raise Refused(f"The file has more than {MAX_PEOPLE:,} people. Import it in parts.")
    if any(headings[spreadsheet.MAX_COLUMNS :]):
        raise Refused(f"The file has more than {spreadsheet.MAX_COLUMNS} columns. Delete those not needed.")
    headings = headings[: spreadsheet.MAX_COLUMNS]
    meanings = [_meaning(heading) for heading in headings]
    for meaning in filter(None, meanings):
        if len(rivals := [h for h, m in zip(headings, meanings, strict=True) if m == meaning]) > 1:
            raise Refused(f"The columns {rivals[0]!r} and {rivals[1]!r} mean the same. Rename or delete one.")

    records = {}
    for line, cells in body:
        if any(cells[len(headings) :]):
            raise Refused(f"Line {line} has more cells than there are headings. Put quotes around its name.")
        if cells[: len(headings)] != headings:  # repeated on each page of a report
            stated = zip(meanings, cells, strict=False)
            records[line] = {m: cell for m, cell in stated if m and cell and fold(cell) not in NOTHING}
    order = date_order or times.evident_order(
        r[date] for r in records.values() for date in DATES if date in r
    )

    rows: dict[str, Row] = {}
    for line, record in records.items():
        try:
            row = _row(line, record, zone, order)
        except Refused as error:
            raise Refused(f"Line {line}: {error}") from None
        if (first := rows.setdefault(fold(row.id), row)).details != row.details:
            raise Refused(f"Lines {first.line} and {line} both have the ID {row.id!r}, but differ.")
    ignored = [
        heading for heading, meaning in zip(headings, meanings, strict=True) if heading and not meaning
    ]
    return RosterFile(list(rows.values()), ignored)


def _table(data: bytes) -> Rows:
    """The headings and every row below them."""
    limit = MAX_TITLE_ROWS + MAX_PEOPLE + 2
    if spreadsheet.is_workbook(data):
        sheets = {title: _from_headings(rows) for title, rows in spreadsheet.sheets(data, limit).items()}
        titles = [title for title, rows in sheets.items() if rows]
        if len(titles) > 1:
            raise Refused(f"The sheets {titles[0]!r} and {titles[1]!r} both look like a roster. Hide one.")
        table = sheets[titles[0]] if titles else []
    else:
        text = spreadsheet.decode(data)

        def headings_found(separator: str) -> int:
            top = spreadsheet.csv_rows(text, separator, MAX_TITLE_ROWS, strict=False)
            return max((_known_headings(cells) for _, cells in top), default=0)

        table = _from_headings(
            spreadsheet.csv_rows(text, max(spreadsheet.SEPARATORS, key=headings_found), limit)
        )
    if not table:
        raise Refused("Found no row of headings with an ID column. Name it 'ID' or 'Employee number'.")
    return table


def _from_headings(rows: Rows) -> Rows:
    scores = [_known_headings(cells) for _, cells in rows[:MAX_TITLE_ROWS]]
    return rows[scores.index(max(scores)) :] if any(scores) else []


def _known_headings(cells: list[str]) -> int:
    meanings = {_meaning(cell) for cell in cells[: spreadsheet.MAX_COLUMNS]} - {None}
    return len(meanings) if "id" in meanings else 0


def _meaning(heading: str) -> str | None:
    letters = re.sub(r"\(.*?\)|\[.*?\]|[^a-z]", "", fold_accents(heading[:200]).replace("#", "no"))
    return next((meaning for meaning, pattern in HEADINGS.items() if re.fullmatch(pattern, letters)), None)


def _row(line: int, record: dict[str, str], zone: tzinfo, date_order: str | None) -> Row:
    if "card" in record:
        record["card"] = re.sub(r"[.,]00?$", "", record["card"])
    for meaning, cell in record.items():
        if cell == spreadsheet.UNCALCULATED:
            raise Refused(f"The {meaning} is a formula with no result. Open the workbook and save it again.")
        if SPREADSHEET_ERROR.fullmatch(cell) or (
            meaning in ("id", "card") and MANGLED_NUMBER.fullmatch(cell)
        ):
            raise Refused(f"A spreadsheet has changed the {meaning} to {cell!r}. Format that column as text.")
    if "id" not in record:
        raise Refused("There is no ID. Give one, or delete the row.")
    if TOTAL.fullmatch(record["id"]) or (len(record) == 1 and not ONE_WORD.fullmatch(record["id"])):
        raise Refused(f"{record['id']!r} looks like a total or a remark, not an ID. Delete the row.")

    details: dict[str, Any] = {}
    if name := _name(record):
        details["name"] = name
    for column in set(DATES) & record.keys():
        moment = times.read(record[column], date_order)
        # Spreadsheets keep a date as its midnight, so that stands for the day.
        whole_day = column == "valid_until" and moment.time() == time() and not moment.tzinfo
        details[column] = times.localize(moment, zone, whole_day)
    if card := record.get("card"):
        details["card"] = card_number(card)
    if groups := [
        group for group in map(str.strip, NAME_SEPARATORS.split(record.get("groups", ""))) if group
    ]:
        details["groups"] = groups
    for column in SUSPENSIONS.keys() & record.keys():
        suspending, harmless = SUSPENSIONS[column]
        if fold(record[column]) in suspending:
            details["suspended"] = True
        elif fold(record[column]) not in harmless:
            words = ", ".join(sorted(suspending | harmless))
            raise Refused(f"Cannot read {record[column]!r} as {column}. Use one of: {words}.")
    return Row(line, record["id"], details)


def _name(record: dict[str, str]) -> str:
    """Beside a column of only first names, or only last names, "Name" may be the other half."""
    first, name, last = (record.get(column, "") for column in ("first name", "name", "last name"))
    if first and last:
        return name or f"{first} {last}"
    before, after = ("" if fold(half) in fold(name) else half for half in (first, last))
    return f"{before} {name} {after}".strip()
