import re
import shlex

import pytest

from enrollment.people import people
from kiosk.cli import site as cli
from tests.support.harness import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


def load(site, text, *options, **more):
    (site.folder / "hr.csv").write_text(text)
    return site.cli("people", "import", site.folder / "hr.csv", *options, **more)


def test_an_unattended_import_stops_at_a_question_and_says_how_to_answer(site, monkeypatch):
    file = "ID,Last day,Status\n1,2030-01-31,Away"
    stopped = load(site, file, "--yes")
    assert stopped.exit_code == 1 and "--column 'Last day=" in stopped.stderr
    assert "no column 'lst day'" in load(site, file, "--yes", "--column", "Lst day=valid_until").stderr
    assert "Use one of" in load(site, file, "--yes", "--column", "Last day=finish").stderr
    assert not people.count(site.store)
    with monkeypatch.context() as patch:
        patch.setattr(cli, "at_keyboard", lambda: True)
        assert "Imported." in load(site, file, "--column", "Last day=until", input="eh\nlapsed\ny\n").stdout
    assert "0 new, 0 changed, 1 unchanged" in load(site, file, "--yes").stdout
    assert re.search(r"status +away +lapsed", site.cli("people", "mapping").stdout)


def test_a_cut_off_file_changes_nothing_and_many_can_be_resumed(site):
    load(site, "ID\n" + "\n".join(map(str, range(300))), "--yes")
    stopped = load(site, "ID\n0\n1\n2", "--yes", "--suspend-absent")
    assert stopped.exit_code == 1 and "--allow-mass-change" in stopped.stderr
    assert not site.events("suspended") and not people.by_id(site.store, "9").suspended
    assert (
        "Lose access: 297"
        in load(site, "ID\n0\n1\n2", "--yes", "--suspend-absent", "--allow-mass-change").stdout
    )
    site.cli("people", "suspend", "9")
    assert site.cli("people", "resume", "7", "8").exit_code == 0
    assert "294" in site.cli("people", "resume", "--lapsed-since", "2025-01-01", "--yes").stdout
    assert [it.id for it in people.search(site.store, limit=None) if it.suspended] == ["9"]


def test_exports_are_logged_and_an_erasure_says_what_it_left(site):
    site.cli("people", "add", "12", "--name", "Zoë Smith")
    assert "Zoë" in site.cli("people", "export", "12").stdout
    site.cli("people", "export")
    assert "roster_exported" in site.cli("log", "--csv", "--limit", "1").stdout
    assert len(site.events("data_exported", "roster_exported", "events_exported")) == 3
    site.cli("log", "hold", "--since", "2025-01-01", "--reason", "Ask Smith")
    advice = site.cli("people", "erase", "12", "--yes").stdout
    assert site.cli(*shlex.split(re.search("run: hand-kiosk (.*)", advice)[1])).exit_code == 0
    assert "Ask [redacted]" in site.cli("log", "holds").stdout
