"""The roster as a spreadsheet shows it, in a form that an import reads back."""

from collections.abc import Iterator
from datetime import tzinfo

from enrollment import times
from enrollment.db.store import Store
from enrollment.people import people
from enrollment.people.people import Person
from enrollment.roster import spreadsheet

CSV_HEADER = ("ID", "Name", "Valid from", "Valid until", "Card", "Groups", "Status")


def csv_lines(store: Store, zone: tzinfo) -> Iterator[str]:
    return spreadsheet.csv_lines(CSV_HEADER, (cells(p, zone) for p in people.search(store, limit=None)))


def cells(person: Person, zone: tzinfo) -> tuple[str, ...]:
    """A person under CSV_HEADER."""
    return (
        person.id,
        person.name,
        times.show(person.valid_from, zone),
        times.show(person.valid_until, zone, end=True),
        "" if person.card is None else str(person.card),
        ", ".join(person.groups),
        "lapsed" if person.lapsed else "suspended" if person.suspended else "active",
    )


def differences(before: Person, after: Person, zone: tzinfo) -> list[tuple[str, str, str]]:
    """Each heading under which they differ, with the old and the new."""
    columns = zip(CSV_HEADER, cells(before, zone), cells(after, zone), strict=True)
    return [(heading, old or "none", new or "none") for heading, old, new in columns if old != new]
