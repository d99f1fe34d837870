import io
import re
import zipfile
from contextlib import suppress
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from enrollment import times
from enrollment.access import groups
from enrollment.errors import Refused
from enrollment.people import people, visitors
from enrollment.roster import roster
from tests.support.sites import ACTOR, ZONE, import_file, local, review

EXPECTED = [
    ("007", {"name": "Zoë Ünal", "valid_until": local("2031-01-01")}),
    ("12", {"name": "Pat Neil", "valid_until": local("2030-02-02")}),
]


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture
def stated(store):
    """What a file states of each person, or the reason why it cannot be imported as it is."""

    def read(content, *answers):
        found = review(store, content, *answers)
        if not found.plan:
            raise Refused(found.problem or found.questions[0].cause)
        fields = "name", "valid_from", "valid_until", "card", "suspended"
        return [
            (it.id, {name: getattr(it, name) for name in fields if getattr(it, name)})
            for it in found.plan.added
        ]

    return read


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
        "ID,Name,Valid until\n007,Zoë Ünal,2030-12-31\n12,Pat Neil,2030-02-01\nTotal,2",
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
        "Personalnummer;Vorname;Nachname;Gültig bis\n007;Zoë;Ünal;31.12.30\n12;Pat;Neil;1.2.30".encode(
            "cp1252"
        ),
        "EnNo\tName\tDateofTermination\r\n007\tZoë Ünal\t12/31/30\r\n12\tPat Neil\t2/1/30".encode("utf-16"),
        "ID,Name,State,DOB,Contract end,Expiry\n007,Zoë Ünal,MA,1990-01-01,never,2030-12-31\n"
        "12,Pat Neil,TX,1991-01-01,2030-02-01,2040-01-01",
    ],
    ids=["clean", "german excel", "american tabs", "typed", "xlsx", "windows", "time clock", "two ends"],
)
def test_files_as_people_save_them(stated, content):
    assert stated(content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("Name\nAda", "No column holds the ID"),
        ("Kennung,Name\n1,Ada", "No column is known to hold the ID"),
        ("ID,Staff number\n1,2", "could both hold the id"),
        ("ID,Until\n1,01/02/2030", "Line 2: the date '01/02/2030' is ambiguous"),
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
        ("ID,Name\n1,Ada\nTotal,1\n2,Bob", "looks like a total"),
        ("ID,Name\n1,Ada\nPrinted on Monday", "or a remark"),
        ("ID,Status\n1,maybe", "status 'maybe' is unknown"),
        ("ID,Gender,Last day\n1,F,2030-01-31", "'Last day' may hold an end date"),
        ("ID,Name,\n1,Ada,2020-01-01", "'Column 3' may hold"),
        ("sAMAccountName,userAccountControl\nada,514", "'userAccountControl' may hold"),
        ("ID,EmpStatusID\n1,5", "'EmpStatusID' may hold"),
        ("ID,Situation\n1,fine\n2,Terminated", "'Situation' may hold"),
        ("ID,Card\n1,1.23E+11", "spreadsheet has changed"),
        (b"PK\x03\x04 cut short", "Cannot read the workbook"),
        (workbook([["ID"], [1]], [["ID"], [2]]), "both look like a roster"),
        ("ID\n" + "1\n" * 50_001, "more than 50,000"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_is_unclear_is_named(stated, content, cause):
    with pytest.raises(Refused, match=cause):
        stated(content)


@pytest.mark.parametrize(
    "content", ["First name,Name\n1,Pat,Neil", "Name,Surname\n1,Pat,Neil", "Name,Surname\n1,Pat Neil,Neil"]
)
def test_a_name_in_two_columns(stated, content):
    assert stated(f"ID,{content}") == [("1", {"name": "Pat Neil"})]


def test_a_formula_counts_by_its_saved_result(stated):
    uncalculated = workbook([["ID", "Name", "Team"], ["1", "Ada", "=1+1"], ["2", "=B2"]])
    with pytest.raises(Refused, match="Line 3: The name is a formula with no result"):
        stated(uncalculated)
    for result, details in ("Ada", {"name": "Ada"}), ("", {}):
        with (
            zipfile.ZipFile(io.BytesIO(uncalculated)) as old,
            zipfile.ZipFile(file := io.BytesIO(), "w") as new,
        ):
            for part in old.namelist():
                cell = f'<c r="B3" t="str"><f>B2</f><v>{result}</v></c>'
                new.writestr(part, re.sub('<c r="B3".*?</c>', cell, old.read(part).decode()))
        assert stated(file.getvalue()) == [("1", {"name": "Ada"}), ("2", details)]


def test_the_date_order_can_be_given(stated):
    content = "ID,From\n1,01/02/30 8:30 pm"
    assert stated(content, ("date_order", "", "dmy")) == [("1", {"valid_from": local("2030-02-01 20:30")})]
    assert stated(content, ("date_order", "", "mdy")) == [("1", {"valid_from": local("2030-01-02 20:30")})]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*'0123456789 :-/.+,;"TZ\n\0', "2030", "9999", "12-31", "Jan", "pm", "e9"])))
def test_no_date_crashes_the_reader(pieces):
    with suppress(Refused):
        assert times.show(times.parse_moment("".join(pieces), ZONE, True, "dmy"), ZONE, True)


@pytest.mark.parametrize(
    ("content", "details"),
    [
        ("ID,Hire date\n1,15/03/98", {"valid_from": local("1998-03-15")}),
        ("ID,End date\n1,9999-12-31", {}),
        ("ID,accountExpires\n1,9223372036854775807", {}),
        ("ID,Card\n1,1.234567E+06", {"card": 1234567}),
        ("SamAccountName,Enabled\n1,False", {"suspended": True}),
        ("Member no,State\n1,cancelled", {"suspended": True}),
        ("ID,Status,Termd\n1,Active,1", {"suspended": True}),
        ("ID,From,Until\n1,2020-01-01,2021-01-01\n1,2024-01-01,", {"valid_from": local("2024-01-01")}),
        ("ID,From,Until\n1,2024-01-01,2021-01-01", {"valid_until": local("2021-01-02")}),
    ],
)
def test_what_personnel_systems_write(stated, content, details):
    assert stated(content) == [("1", details)]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("José Muñoz", "cp1252"), ("Ayşe Işık", "cp1254"), ("Иван Петров", "cp1251"), ("Zoë", "utf-16-le")],  # noqa: RUF001
)
def test_the_encoding_is_found(stated, name, encoding):
    assert stated(f"ID;Name\n1;{name}\n".encode(encoding)) == [("1", {"name": name})]


def test_a_chosen_code_page_is_remembered(store, stated):
    import_file(store, "ID;Name\n1;Jiří".encode("cp1250"), ("encoding", "", "cp1250"))
    for encoding in ("cp1250", "utf-8"):
        assert stated("ID;Name\n2;Wałęsa".encode(encoding)) == [("2", {"name": "Wałęsa"})]
    for encoding, cause in ("utf-8", "not text in utf-8"), ("klingon", "no encoding"), ("hex", "no encoding"):
        with pytest.raises(Refused, match=cause):
            stated(b"ID\n\xf8", ("encoding", "", encoding))


def crafted(rows, strings=""):
    """A workbook with these rows of XML below its headings."""
    with zipfile.ZipFile(io.BytesIO(workbook([["ID", "Name"]]))) as old:
        parts = {name: old.read(name).decode() for name in old.namelist()}
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name, xml in parts.items():
            xml = xml.replace("</sheetData>", f"{rows}</sheetData>") if "sheet2" in name else xml
            listed = f'<Override PartName="/xl/strings.xml" ContentType="{SHARED_STRINGS}"/>'
            new.writestr(name, xml.replace("<Override", f"{listed}<Override", 1))
        new.writestr("xl/strings.xml", f'<sst xmlns="{SHEET_MAIN_NS}">{strings}</sst>')
    return file.getvalue()


@pytest.mark.parametrize(("length", "cells"), [(1_000_000, 1000), (30_000, 10_000)])
def test_a_small_workbook_that_stands_for_a_vast_one_is_refused(stated, length, cells):
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(4, cells))
    with pytest.raises(Refused, match="more than any roster"):
        stated(crafted(rows, f"<si><t>{'x ' * (length // 2)}</t></si>"))


def test_a_row_numbered_two_billion_is_refused(stated):
    with pytest.raises(Refused, match="beyond the last"):
        stated(crafted('<row r="2000000000"><c r="A2000000000"><v>1</v></c></row>'))


def test_an_export_imports_back(store):
    for name in ("Lab", "-Night"):
        groups.save_group(store, ACTOR, groups.Group(name))
    people.add(
        store, ACTOR, "007", name='=1+1;"x", y', groups=["Lab", "-Night"], valid_until=local("2030-01-01")
    )
    people.add(store, ACTOR, "@2", name="'=quoted", card=0, valid_from=local("2030-01-01 08:30"))
    visitors.add(store, ACTOR, "Courier", ZONE)
    import_file(store, "ID,Status\n3,left")
    assert len(review(store, "".join(roster.csv_lines(store, ZONE))).plan.unchanged) == 4
