"""What the rows of a roster file say, once it is known what its columns hold."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from decimal import Decimal
from functools import cache
from typing import Any

from enrollment import times
from enrollment.access.groups import NAME_SEPARATORS
from enrollment.errors import Refused
from enrollment.people.people import card_number
from enrollment.roster import vocabulary, workbook
from enrollment.roster.columns import Column
from enrollment.roster.table import Table
from enrollment.roster.terms import ACTIVE, IGNORE, LAPSED, Question, Terms, Topic
from enrollment.roster.vocabulary import DATES, STATUSES, Field
from enrollment.text import fold

MAX_QUESTIONS = 50  # more unknown words than this are the sign of a column mistaken for another
SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|#+)")
MANGLED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+|\d+[.,]00?|\d{1,3}(,\d{3})+", re.IGNORECASE)
EXPONENT = re.compile(r"\d\.\d+E\+\d\d?", re.IGNORECASE)
TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count)\b.*", re.IGNORECASE)
CLOSING_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)  # in the last row, it is nobody
ONE_WORD = re.compile(r"\w[\w.@/-]*")

Record = Mapping[Field, list[str]]  # the cells that are not empty


@dataclass(frozen=True)
class Row:
    line: int
    id: str
    details: Mapping[str, Any]  # only what the file states: an empty cell changes nothing
    status: str | None = None  # ACTIVE or LAPSED


@dataclass(frozen=True)
class RosterFile:
    rows: list[Row]  # none while there are questions
    words: dict[tuple[Topic, str], str]  # each status and group as the file spells it, and what it means
    questions: list[Question]


def read(
    table: Table, columns: Sequence[Column], terms: Terms, groups: Mapping[str, str], zone: tzinfo
) -> RosterFile:
    """`groups` are the site's, by their folded names."""
    records = {line: _record(line, cells, columns) for line, cells in table.rows}
    if records and CLOSING_TOTAL.fullmatch(records[max(records)].get(Field.ID, [""])[0]):
        records.popitem()
    dates = {date for record in records.values() for field in DATES for date in record.get(field, ())}
    order = terms.get((Topic.DATE_ORDER, "")) or times.evident_order(dates)
    reader = _Reader(terms, groups, zone, order)
    rows: dict[str, Row] = {}
    for line, record in records.items():
        try:
            row = reader.row(line, record)
        except times.AmbiguousDate as doubt:
            reader.ask(
                Topic.DATE_ORDER, "", times.DATE_ORDERS, f"Line {line}: the date {doubt.text!r} is ambiguous."
            )
        except Refused as error:
            raise Refused(f"Line {line}: {error}") from None
        else:
            rows[fold(row.id)] = _current(rows[fold(row.id)], row) if fold(row.id) in rows else row
    questions = list(reader.questions.values())
    return RosterFile([] if questions else list(rows.values()), reader.words, questions)


def _record(line: int, cells: list[str], columns: Sequence[Column]) -> Record:
    if any(cells[len(columns) :]):
        raise Refused(f"Line {line} has more cells than there are headings. Put quotes around its name.")
    record = defaultdict(list)
    for column, cell in zip(columns, cells, strict=False):
        if column.field and cell and cell.lower() not in vocabulary.NOTHING:
            record[column.field].append(cell)
    return dict(record)


class _Reader:
    def __init__(self, terms: Terms, groups: Mapping[str, str], zone: tzinfo, date_order: str | None) -> None:
        self.words: dict[tuple[Topic, str], str] = {}
        self.questions: dict[tuple[Topic, str], Question] = {}
        self._terms = terms
        self._groups = groups
        self._zone = zone
        self._date_order = date_order
        # A file has few of each, many times over.
        self._moment = cache(self._read_date)
        self._status = cache(self._read_status)
        self._group = cache(self._read_group)

    def ask(self, topic: Topic, term: str, choices: Sequence[str], cause: str) -> None:
        self.questions.setdefault((topic, fold(term)), Question(topic, term, choices, cause))
        if len(self.questions) > MAX_QUESTIONS:
            raise Refused(
                f"Over {MAX_QUESTIONS} statuses or groups are unknown. Check what each column holds."
            )

    def row(self, line: int, record: Record) -> Row:
        _check(record)
        details: dict[str, Any] = {}
        if name := _name(record):
            details["name"] = name
        if starts := record.get(Field.VALID_FROM):
            details["valid_from"] = max(self._moment(start, False) for start in starts)
        if ends := record.get(Field.VALID_UNTIL):
            dated = (self._moment(end, True) for end in ends if end.lower() not in vocabulary.NO_END)
            details["valid_until"] = min(dated, default=None)
        for card in record.get(Field.CARD, ()):
            details["card"] = _card(card)
        for cell in record.get(Field.GROUPS, ()):
            words = filter(None, map(str.strip, NAME_SEPARATORS.split(cell)))
            details["groups"] = sorted({self._group(word) for word in words} - {IGNORE})
        statuses = {self._status(word, field) for field in STATUSES for word in record.get(field, ())}
        return Row(
            line, record[Field.ID][0], details, LAPSED if LAPSED in statuses else ACTIVE if statuses else None
        )

    def _read_date(self, text: str, end: bool) -> datetime:
        moment = times.read(text, self._date_order)
        # Spreadsheets keep a date as its midnight, so that stands for the day.
        return times.localize(moment, self._zone, end and moment.time() == time() and not moment.tzinfo)

    def _read_status(self, word: str, field: Field) -> str:
        usual, said = vocabulary.usual_status(word, field), self._terms.get((Topic.STATUS, fold(word)))
        if usual and field is not Field.STATUS:  # a yes or no, whose meaning is its column's
            return usual
        if status := said or usual:
            return self.words.setdefault((Topic.STATUS, word), status)
        self.ask(Topic.STATUS, word, (ACTIVE, LAPSED), f"The status {word!r} is unknown.")
        return LAPSED

    def _read_group(self, word: str) -> str:
        said = self._terms.get((Topic.GROUP, fold(word)), word)
        if group := IGNORE if said == IGNORE else self._groups.get(fold(said)):
            return self.words.setdefault((Topic.GROUP, word), group)
        self.ask(Topic.GROUP, word, (*self._groups.values(), IGNORE), f"There is no group {said!r}.")
        return IGNORE


def _check(record: Record) -> None:
    for field, cells in record.items():
        for cell in cells:
            if cell == workbook.UNCALCULATED:
                raise Refused(f"The {field} is a formula with no result. Open the workbook and save it.")
            if SPREADSHEET_ERROR.fullmatch(cell) or (field is Field.ID and MANGLED_NUMBER.fullmatch(cell)):
                raise _mangled(field, cell)
    if Field.ID not in record:
        raise Refused("There is no ID. Give one, or delete the row.")
    id = record[Field.ID][0]
    if TOTAL.fullmatch(id) or (len(record) == 1 and not ONE_WORD.fullmatch(id)):
        raise Refused(f"{id!r} looks like a total or a remark, not an ID. Delete the row.")


def _card(cell: str) -> int:
    """12.0 and 1.2E+1 are 12. But 1.2E+5 has lost digits."""
    if (
        EXPONENT.fullmatch(cell)
        and int((number := Decimal(cell)).as_tuple().exponent) <= 0
        and number % 1 == 0
    ):
        return int(number)
    if MANGLED_NUMBER.fullmatch(digits := re.sub(r"[.,]00?$", "", cell)):
        raise _mangled(Field.CARD, cell)
    return card_number(digits)


def _mangled(field: Field, cell: str) -> Refused:
    return Refused(f"A spreadsheet has changed the {field} to {cell!r}. Format that column as text.")


def _name(record: Record) -> str:
    """Beside a column of only first names, or only last names, "Name" may be the other half."""
    first, name, last = (record.get(it, [""])[0] for it in (Field.FIRST_NAME, Field.NAME, Field.LAST_NAME))
    if name and bool(first) == bool(last):
        return name
    before, after = ("" if fold(half) in fold(name) else half for half in (first, last))
    return " ".join(filter(None, (before, name, after)))


def _current(one: Row, other: Row) -> Row:
    """Of two rows with one ID: either, if they agree, or a rehire's, which starts after the other ended."""
    if (one.details, one.status) == (other.details, other.status):
        return one
    for old, new in (one, other), (other, one):
        end, start = old.details.get("valid_until"), new.details.get("valid_from")
        if end and start and end <= start and old.details.get("name") == new.details.get("name"):
            return new
    raise Refused(f"Lines {one.line} and {other.line} both have the ID {other.id!r}, but differ.")
