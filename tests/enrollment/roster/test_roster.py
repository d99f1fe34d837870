import io
import re
import zipfile
from contextlib import suppress
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enrollment import times
from enrollment.access import groups
from enrollment.errors import Refused
from enrollment.people import people
from enrollment.roster import roster
from tests.support.sites import ACTOR, ZONE, enroll, ids, kinds, local

EXPECTED = [
    ("007", {"name": "Zoë Ünal", "valid_until": local("2031-01-01")}),
    ("12", {"name": "Pat Neil", "valid_until": local("2030-02-02")}),
]


def read(content, **options):
    return roster.read(content.encode() if isinstance(content, str) else content, ZONE, **options)


def stated(content, **options):
    return [(row.id, row.details) for row in read(content, **options).rows]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        sheet["A3"].number_format = "000"
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "ID,Name,Valid until\n007,Zoë Ünal,2030-12-31\n12,Pat Neil,2030-02-01",
        "\ufeffsep=;\r\nStaff, 2030\r\n\r\n"
        "Employee No.;FULL NAME;End date\r\n007;Zoë Ünal;31.12.2030\r\n;;\r\n"
        "12;Pat Neil;1.2.2030\r\n",
        "Surname\tFirst name\tStaff #\tExpiry (date)\tTeam\r"
        "Ünal\tZoë\t'007\t12/31/2030\tA\rNeil\tPat\t12\t2/1/2030",
        'id | name | valid_to\n="007" | "Zoë\u00a0Ünal" | 31 Dec 2030\n12 | Pat Neil | Feb 1, 2030 12:00 AM',
        workbook(
            [["Read me"]],
            [
                ["Staff list"],
                ["Personnel number", "Name", "Valid until"],
                [7, "Zoë Ünal", date(2030, 12, 31)],
                [],
                [12.0, "Pat Neil", "2030/02/01"],
            ],
        ),
    ],
    ids=["clean", "german excel", "american tabs", "typed", "xlsx"],
)
def test_files_as_people_save_them(content):
    assert stated(content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no row of headings"),
        ("Name\nAda", "no row of headings"),
        ("ID,Staff number\n1,2", "mean the same"),
        ("ID,Until\n1,01/02/2030", "Line 2: The date '01/02/2030' is ambiguous"),
        ("ID,Until\n1,13/02/2030\n2,02/13/2030\n3,01/02/2030", "Line 4.*ambiguous"),
        ("ID,Until\n1,30-01-15", "ambiguous"),
        ("ID,Until\n1,March 2030", "Cannot read the date"),
        ("ID,Until\n1,47500", "Cannot read the date"),
        ("ID,Until\n1,2030-02-30", "Cannot read the date"),
        ("ID,Until\n1,2030-02-01 10:00 CST", "Cannot read the date"),
        ("ID,Name\n1,Ada\n1,Bob", "Lines 2 and 3"),
        ("ID,Name\n,Ada", "no ID"),
        ("ID,Name\n1,Neil, Pat", "more cells"),
        ('ID,Name\n1,"Ada\n2,Bob\n', "quotation mark"),
        ("ID,Name\n1.23E+11,Ada", "spreadsheet has changed"),
        ("ID,Name\n1,#REF!", "spreadsheet has changed"),
        ("ID,Name\n1,Ada\nTotal,1", "looks like a total"),
        ("ID,Name\n1,Ada\nPrinted on Monday", "or a remark"),
        ("ID,Status\n1,maybe", "Cannot read 'maybe'"),
        ("ID,Name\n1,Zoë".encode("cp1252"), "not UTF-8"),
        (b"PK\x03\x04 cut short", "Cannot read the workbook"),
        (workbook([["ID"], [1]], [["ID"], [2]]), "both look like a roster"),
        ("ID\n" + "1\n" * 50_001, "more than 50,000"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_is_unclear_is_named(content, cause):
    with pytest.raises(Refused, match=cause):
        read(content)


@pytest.mark.parametrize(
    "content", ["First name,Name\n1,Pat,Neil", "Name,Surname\n1,Pat,Neil", "Name,Surname\n1,Pat Neil,Neil"]
)
def test_a_name_in_two_columns(content):
    assert stated(f"ID,{content}") == [("1", {"name": "Pat Neil"})]


def test_a_formula_counts_by_its_saved_result():
    uncalculated = workbook([["ID", "Name", "Team"], ["1", "Ada", "=1+1"], ["2", "=B2"]])
    with pytest.raises(Refused, match="Line 3: The name is a formula with no result"):
        read(uncalculated)
    for result, details in ("Ada", {"name": "Ada"}), ("", {}):
        with (
            zipfile.ZipFile(io.BytesIO(uncalculated)) as old,
            zipfile.ZipFile(file := io.BytesIO(), "w") as new,
        ):
            for part in old.namelist():
                cell = f'<c r="B3" t="str"><f>B2</f><v>{result}</v></c>'
                new.writestr(part, re.sub('<c r="B3".*?</c>', cell, old.read(part).decode()))
        assert stated(file.getvalue()) == [("1", {"name": "Ada"}), ("2", details)]


def test_the_date_order_can_be_given():
    content = "ID,From\n1,01/02/30 8:30 pm"
    assert stated(content, date_order="dmy") == [("1", {"valid_from": local("2030-02-01 20:30")})]
    assert stated(content, date_order="mdy") == [("1", {"valid_from": local("2030-01-02 20:30")})]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*'0123456789 :-/.+,;"TZ\n\0', "2030", "9999", "12-31", "Jan", "pm", "e9"])))
def test_no_date_crashes_the_reader(pieces):
    with suppress(Refused):
        for _, details in stated("ID;Until\n1;" + "".join(pieces)):
            assert all(
                isinstance(moment, datetime) and times.show(moment, ZONE) for moment in details.values()
            )


def test_an_import_is_previewed_repeatable_and_undoes_no_decision(store):
    ada = enroll(store, "1", name="Ada")
    people.edit(store, ACTOR, ada.key, valid_until=local("2030-01-01"))
    people.suspend(store, ACTOR, ada.key)
    absent = enroll(store, "3")
    visitor, _ = people.add_visitor(store, ACTOR, "Guest", ZONE)
    file = read("ID,Name,Until,Status,Consent\n1,Ada King,,active,yes\n2,Bob,,active,yes")

    plan = roster.preview(store, file)
    assert (plan.summary, plan.ignored) == ("1 new, 1 changed, 0 unchanged, 1 not in the file", ["Consent"])
    assert (plan.changed[0].fields, people.find(store, "2")) == (["name"], None)
    roster.apply(store, ACTOR, file)
    ada = people.get(store, ada.key)
    assert (ada.name, ada.suspended, ada.valid_until) == ("Ada King", True, local("2030-01-01"))
    assert people.by_id(store, "2").consent_at is None
    assert people.get(store, absent.key) == absent

    assert len(roster.apply(store, ACTOR, file, suspend_absent=True).unchanged) == 2
    assert kinds(store, person=absent.key)[-1] == "suspended"
    assert [people.get(store, person.key).suspended for person in (absent, visitor)] == [True, False]


def test_one_bad_line_imports_nothing(store):
    people.add(store, ACTOR, "007", card=5)
    for line, cause in [("7,,", "leading zeros"), ("2,5,", "also belongs"), ("2,,Lab", "no group")]:
        with pytest.raises(Refused, match=f"Line 3: .*{cause}"):
            roster.apply(store, ACTOR, read(f"ID,Card,Group\n1,,\n{line}"))
    assert ids(store) == ["007"]


def test_two_people_can_swap_cards(store):
    roster.apply(store, ACTOR, read("ID,Card\na,1\nb,2"))
    roster.apply(store, ACTOR, read("ID,Card\na,2\nb,1"))
    assert [person.card for person in people.search(store)] == [2, 1]


@pytest.mark.parametrize("backend", ["sqlite"])
def test_an_export_imports_back(store):
    for name in ("Lab", "-Night"):
        groups.save_group(store, ACTOR, groups.Group(name))
    people.add(
        store, ACTOR, "007", name='=1+1;"x", y', groups=["Lab", "-Night"], valid_until=local("2030-01-01")
    )
    people.add(store, ACTOR, "@2", name="'=quoted", card=0, valid_from=local("2030-01-01 08:30"))
    people.add(store, ACTOR, "3", valid_until=times.parse_moment("31.12.9999", ZONE, end=True))
    file = read("".join(roster.csv_lines(store, ZONE)))
    assert len(roster.preview(store, file).unchanged) == 3
    assert sum(len(row.details) for row in file.rows) == 7


@pytest.mark.parametrize("backend", ["sqlite"])
def test_an_import_cannot_give_a_visitors_pin_an_employees_dates(store):
    visitor, _ = people.add_visitor(store, ACTOR, "Courier", ZONE, id="901")
    with pytest.raises(Refused, match=r"Line 2: .* is a visitor's"):
        roster.apply(store, ACTOR, read("ID,Name,Until\n901,Ada,2090-01-01"))
    assert people.get(store, visitor.key) == visitor
    assert roster.preview(store, read("".join(roster.csv_lines(store, ZONE)))).unchanged == [visitor]


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_preview_warns_of_more_access_and_lists_it_first(store):
    assert not roster.preview(store, read("ID\n1")).warnings
    for door in ("lab", "vault"):
        groups.save_group(store, ACTOR, groups.Group(door, (door,)))
    roster.apply(store, ACTOR, read("ID,Until,Group\n1,2090-01-01,everyone\n2,2026-01-01,lab\n3,,lab"))
    plan = roster.preview(
        store, read("ID,Until,Group\n1,2080-01-01,lab\n2,2090-01-01,\n3,,vault\n4,,\n5,,lab")
    )
    assert [(it.after.id, it.widens) for it in plan.changed] == [("2", True), ("3", True), ("1", False)]
    widened, ungrouped = plan.warnings
    assert "more days, doors or hours: 2" in widened and "in no group: 1" in ungrouped
