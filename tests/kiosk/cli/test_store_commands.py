import json
import re
import sys

import pytest
import typer
from typer.testing import CliRunner

from enrollment.biometrics import hands, model
from enrollment.people import staff
from kiosk.cli.main import app
from kiosk.cli.site import ask_secret, confirm
from kiosk.demo.hands import generate
from kiosk.matching.template import PIPELINE_VERSION, make_template
from kiosk.vision.normalize import normalize
from tests.support.sites import enroll, ids, opens, tamper
from tests.support.stores import empty_site as empty_site
from tests.support.stores import site as site
from tests.support.stores import store as store


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture
def run(site, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = site.key_file.with_name("kiosk.toml")
    config.write_text('[site]\ntimezone = "Europe/Berlin"\n')

    def run(words, *more, code=0, input=None, charset="utf-8"):
        result = CliRunner(charset).invoke(
            app, ["--config", str(config), *words.split(), *more], input, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result.output

    return run


def test_a_persons_life(run, store):
    run("people add 007 --until 2030-12-31 --card 12 --name", "[bold]Zoë")
    assert re.search(r"007 +\[bold]Zoë +2030-12-31 +12 +Everyone +active", run("people list zoe"))
    run("people edit 007 --id 008 --until", "")
    run("people suspend 008")
    listed = json.loads(run("people list --json"))
    assert (listed["id"], listed["valid_until"], listed["suspended"]) == ("008", None, True)
    run("people resume 008")
    pin = re.search(r"\d{6}", run("people pin 008"))[0]
    assert opens(store, "008", pin)
    assert re.search(r"PIN +set", run("people show 008"))
    assert json.loads(run("people export 008"))["person"]["card"] == 12
    run("people erase 008", input="n\n", code=1)
    assert ids(store) == ["008"]
    run("people erase 008 --yes")
    assert run("people show 008", code=1) == "Nobody has the ID '008'.\n"
    log = [json.loads(line) for line in run("log --json").splitlines()]
    assert (log[0]["kind"], log[0]["actor"][:4], log[0]["person_id"][:7]) == (
        "person_added",
        "cli:",
        "erased-",
    )
    assert "Zo" not in run("log") + run("log --csv")


def test_without_a_daemon_erase_refits_before_it_exits(run, store):
    keys = []
    for person in range(3):
        template = make_template(normalize(generate(person))).to_bytes()
        keys.append(
            enroll(store, str(person), [hands.NewScan(b"scan", template, PIPELINE_VERSION)], "right").key
        )
    model.save(store, b"old", keys, hands.revision(store))
    run("people erase 0 --yes")
    refitted = model.load(store)
    assert refitted.data != b"old"
    assert keys[0] not in refitted.fitted_on


def test_import_asks_first_and_export_imports_back(run, store, tmp_path):
    (tmp_path / "hr.csv").write_text("ID;Name;Until;Room\n01;Ada;01/02/2030;7\n")
    assert "ambiguous" in run("people import hr.csv --yes", code=1)
    assert "'Room'" in run("people import hr.csv --date-order dmy --preview")
    assert "--yes" in run("people import hr.csv --date-order dmy", code=1)
    assert ids(store) == []
    run("people import hr.csv --date-order dmy", input="y\n")
    run("people export --out out.csv")
    assert "1 unchanged" in run("people import out.csv --preview")
    assert "exists" in run("people export --out out.csv", code=1)
    assert "No such file" in run("people import absent.csv", code=1)


def test_changing_a_groups_hours_keeps_its_doors(run):
    run("schedules set Days", "Mon-Fri 08:00-18:00")
    run("groups set Lab --door lab --door store")
    assert re.search("Lab +lab, store +Days", run("groups set lab --schedule days"))
    assert "uses the schedule" in run("schedules remove Days", code=1)
    assert "2030-12-25" in run("holidays add 25.12.2030 Christmas")
    assert "2030-12-25" not in run("holidays remove 2030-12-25")
    run("lockdown on")
    assert "is on" in run("lockdown")


def test_staff(run, store):
    assert "as admin" in run("staff add boss", input="correct horse\n")
    run("staff reset boss", input="another horse\n")
    assert staff.log_in(store, "boss", "another horse")
    assert "last admin" in run("staff remove boss", code=1)
    assert re.search("boss +admin", run("staff list"))


def test_holds_and_verification(run, store):
    number = re.search(r"\d+", run("log hold --since 2020-01-01 --reason theft"))[0]
    assert "theft" in run("log holds")
    run("log release", number)
    assert json.loads(run("log --json --limit 1"))["kind"] == "hold_released"
    assert "intact: 2 events" in run("log verify")
    tamper(store, "DELETE FROM events WHERE id = 2")
    assert "newest" in run("log verify", code=1)
    tamper(store, "UPDATE events SET time = 'yesterday'")
    assert "altered" in run("log verify", code=1)
    assert "believed" in run("clock --confirm")


def test_a_lost_database_comes_back_from_a_backup(run, site, store):
    enroll(store, "1")
    run("backup site.backup")
    run("key rotate")
    assert "--replace" in run("restore site.backup", code=1)
    store.close()
    store.database.file.unlink()
    assert "is missing" in run("people list", code=2)
    assert "Restored 1" in run("restore site.backup")
    assert ids(store) == ["1"]
    site.key_file.unlink()
    assert "recovery copy" in run("people list", code=2)


def test_a_slip_is_explained(run, store):
    assert "granted" in run("log --kind grantd", code=2)
    assert "ends before" in run("log --since 2030-01-02 --until 2030-01-01", code=1)
    assert "--out" in run("people export roster.csv", code=1)
    assert "nowhere/roster.csv: No such" in run("people export --out nowhere/roster.csv", code=1)
    assert "over already" in run("people add 1 --visitor --until 2020-01-01", code=1)
    assert "plain text" in run("staff add boss", input="\x1b[1mcorrect horse\n", code=2)
    assert not ids(store) and not staff.everyone(store)


def test_a_terminal_that_lacks_a_letter_still_lists_the_name(run):
    run("people add 1 --name Zoë李")
    assert "Zoë\\u674e" in run("people list", charset="latin-1")


@pytest.mark.parametrize(("ask", "advice"), [(confirm, "--yes"), (ask_secret, "pipe it in")])
def test_a_question_with_standard_input_closed(ask, advice, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(typer.Exit):
        ask("Well?")
    assert advice in capsys.readouterr().err
