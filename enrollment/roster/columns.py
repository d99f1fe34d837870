"""Which field each column of a roster file holds, and the columns that staff must be asked about."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from enrollment import times
from enrollment.errors import Refused
from enrollment.roster import vocabulary
from enrollment.roster.table import Table
from enrollment.roster.terms import IGNORE, LAPSED, Question, Terms, Topic
from enrollment.roster.vocabulary import DATES, STATUSES, Field
from enrollment.text import fold

CHOICES = (*Field, IGNORE)
SAMPLED_VALUES = 200  # the most common of a column
REGION = re.compile("[A-Z]{2,3}")


@dataclass(frozen=True)
class Column:
    heading: str
    example: str
    field: Field | None
    doubt: str = ""  # why staff must say what it holds

    @property
    def question(self) -> Question:
        return Question(Topic.COLUMN, self.heading, CHOICES, self.doubt)


def field_of(heading: str, terms: Terms) -> Field | None:
    said = terms.get((Topic.COLUMN, fold(heading)))
    return vocabulary.usual_field(heading) if said is None else None if said == IGNORE else Field(said)


def interpret(table: Table, answers: Terms, remembered: Terms) -> list[Column]:
    terms = {**remembered, **answers}

    def authority(heading: str) -> int:
        key = Topic.COLUMN, fold(heading)
        return 2 if key in answers else 1 if key in remembered else 0

    columns = []
    for number, heading in enumerate(table.headings):
        values = Counter(cells[number] for _, cells in table.rows if number < len(cells) and cells[number])
        heading = heading or (f"Column {number + 1}" if values else "")
        column = Column(heading, next(iter(values), ""), field_of(heading, terms))
        if heading and not column.field and not authority(heading):
            column = _by_its_values(column, [value for value, _ in values.most_common(SAMPLED_VALUES)])
        columns.append(column)

    # Of several dates or statuses the strictest counts. Any other field comes from one column.
    for field in set(Field) - {*DATES, *STATUSES}:
        rivals = [number for number, column in enumerate(columns) if column.field is field]
        rivals.sort(key=lambda number: -authority(columns[number].heading))
        for number in rivals[1:]:
            first, column = columns[rivals[0]].heading, columns[number]
            tied = authority(first) == authority(column.heading) and fold(first) != fold(column.heading)
            unclear = tied and field in (Field.ID, Field.CARD, Field.GROUPS)
            doubt = f"The columns {first!r} and {column.heading!r} could both hold the {field}." * unclear
            columns[number] = replace(column, field=None, doubt=doubt)

    if not any(column.field is Field.ID for column in columns):
        unknown = [it for it in columns if it.heading and not it.field and not authority(it.heading)]
        if unknown:
            columns[columns.index(unknown[0])] = replace(
                unknown[0], doubt="No column is known to hold the ID."
            )
    return columns


def require_id(columns: list[Column]) -> None:
    if not any(column.field is Field.ID for column in columns):
        raise Refused("No column holds the ID. Say which one does, or name it 'ID'.")


def _by_its_values(column: Column, values: list[str]) -> Column:
    """To pass over an end date or a status would give access for ever, so a likely one is asked about."""
    values = [value for value in values if fold(value) not in vocabulary.NOTHING]
    statuses = list(map(vocabulary.usual_status, values))
    if fold(column.heading) in ("state", "estado") and values:  # either a status or part of an address
        if any(statuses):
            return replace(column, field=Field.STATUS)
        if all(map(REGION.fullmatch, values)):
            return column
    dates = sum(map(times.is_date, values))
    dated = 2 * dates > len(values) and not vocabulary.OTHER_DATE.search(vocabulary.plain(column.heading))
    if values and (dated or LAPSED in statuses or vocabulary.is_telling(column.heading)):
        return replace(column, doubt=f"The column {column.heading!r} may hold an end date or a status.")
    return column
