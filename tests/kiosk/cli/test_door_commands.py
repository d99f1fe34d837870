"""The commands, with no daemon running."""

import json
import signal
import subprocess
import sys

import pytest
from PIL import Image

from enrollment.access import groups
from enrollment.biometrics import model
from enrollment.people import people
from tests.support.harness import ACTOR, COMMAND, UNLOCK_SECONDS, Site, hand, until


def save(file, pixels):
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(file, compress_level=1)
    return file


def scans(site, *placements):
    return [save(site.folder / "files" / f"{who}-{n}.png", hand(who, n)) for who, n in placements]


def test_init_makes_a_private_site_and_overwrites_nothing(site):
    folder = site.folder / "new site"
    made = site.cli("init", folder)
    assert (made.exit_code, "kiosk.key to a safe place" in made.output) == (0, True)
    assert all(path.stat().st_mode & 0o077 == 0 for path in [folder, *folder.iterdir()])
    for lost in (None, "kiosk.db"):
        if lost:
            (folder / lost).unlink()
        before = {path: path.read_bytes() for path in folder.iterdir()}
        assert site.cli("init", folder).exit_code == 1
        assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_init_makes_no_new_key_for_a_site_that_lost_its_own(site):
    site.settings.store.key_file.unlink()
    assert site.cli("init", site.folder).exit_code != 0
    assert not site.settings.store.key_file.exists()


def test_enroll_keeps_the_scans_of_one_hand_and_refits(site):
    files = [*scans(site, (1, 0), (1, 1), (2, 0)), site.folder / "missing.png"]
    done = site.cli("enroll", "007", "--name", "Ada", "--consent", *files)
    assert (done.exit_code, done.stderr.count("left out")) == (0, 2)
    person = people.by_id(site.store, "007")
    assert (person.name, person.hands) == ("Ada", {"right": 2})
    assert model.load(site.store).fitted_on == {person.key}

    assert site.cli("enroll", "007", "--consent", files[0]).exit_code == 1
    assert site.cli("enroll", "008", "--consent", files[0]).exit_code == 1
    assert site.cli("enroll", "008", "--consent", *scans(site, (2, 0), (3, 0))).exit_code == 1
    assert site.cli("enroll", "007", "--consent", "--replace", files[0]).exit_code == 0
    assert [(it.id, it.hands) for it in people.search(site.store)] == [("007", {"right": 1})]


@pytest.mark.parametrize(
    "arguments",
    ["1 a.png", "1 --consent", "--consent", "1 a.png --scan --consent", "1 --folder . --consent"],
)
def test_enroll_needs_consent_and_one_source(site, arguments):
    assert site.cli("enroll", *arguments.split()).exit_code == 2


def test_a_mistyped_id_gets_no_doors_at_a_site_with_groups(site):
    groups.save_group(site.store, ACTOR, groups.Group("Lobby", ("lobby",)))
    people.add(site.store, ACTOR, "007", groups=["Lobby"])
    for source in (["--scan"], scans(site, (1, 0))):
        refused = site.cli("enroll", "070", "--consent", *source)
        assert (refused.exit_code, "in no group" in refused.stderr) == (1, True)
    assert site.cli("enroll", "007", "--consent", *scans(site, (1, 0))).exit_code == 0
    assert [person.id for person in people.search(site.store)] == ["007"]


def test_enroll_folder_goes_on_past_those_it_refuses(site):
    folder = site.folder / "import"
    for id, who in {"a": 1, "b": 1, "d": 2}.items():
        save(folder / id / "scan.PNG", hand(who, ord(id)))
    (folder / "c").mkdir()
    (folder / "d" / "Thumbs.db").touch()
    done = site.cli("enroll", "--folder", folder, "--consent")
    assert done.exit_code == 1
    assert [line[:7] for line in done.stderr.splitlines()] == ["a: Only", "b: refu", "c: refu", "d: Only"]
    assert [person.id for person in people.search(site.store)] == ["a", "d"]


def test_enroll_opens_the_scanner_itself(tmp_path):
    with Site(tmp_path, "sane") as site:
        failed = site.cli("enroll", "1", "--consent", "--scan")
        assert (failed.exit_code, "No hand found" in failed.stderr) == (1, True)
        site.place(hand(1, 0))
        done = site.cli("enroll", "1", "--consent", "--scan")  # of a hand that is never lifted
        assert (done.exit_code, "Only one placement" in done.stderr) == (0, True)
        assert people.by_id(site.store, "1").hands == {"right": 1}


def test_identify_answers_for_every_file_and_touches_nothing(site):
    site.enroll(1)
    before = site.events()
    files = [*scans(site, (1, 5), (2, 5)), site.config, site.folder / "missing.png"]
    done = site.cli("identify", "--json", *files)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.exit_code == 0
    assert [answer["file"] for answer in answers] == list(map(str, files))
    assert [(it["outcome"], it["person"], it["score"] is None) for it in answers] == [
        ("match", "1", False),
        ("no_match", None, False),
        ("retry", None, True),
        ("retry", None, True),
    ]
    assert "dpi" in site.cli("identify", "--dpi", "90", files[0]).stdout
    assert site.cli("identify", "--dpi", "nan", files[0]).exit_code == 2
    assert (site.events(), site.twin.frames) == (before, [])


def test_inspect_draws_even_a_refused_scan_and_never_over_it(site):
    scan, out = save(site.folder / "scan.png", hand(1, 5, fingers_together=True)), site.folder / "stages.png"
    assert site.cli("inspect", scan, "--out", out).exit_code == 0
    assert Image.open(out).width > Image.open(scan).width
    assert site.cli("inspect", scan, "--out", scan).exit_code == 2
    assert site.cli("inspect", site.config, "--out", out).exit_code == 1


def test_calibrate_explains_and_refuses_an_unsafe_number(site):
    assert site.cli("calibrate").exit_code == 0
    site.enroll(1)
    site.enroll(2)
    assert "calibrated on 2" in site.cli("calibrate").stdout
    site.configure(matching={"threshold": 0.01})
    done = site.cli("calibrate", "--json")
    assert (done.exit_code, "every stranger" in done.stderr, "stricter" in done.stderr) == (2, True, True)
    in_force = json.loads(done.stdout.splitlines()[0])
    assert in_force["value"] == in_force["bound"]


def test_lock_needs_only_the_relay_section(site):
    site.config.write_text(f'not toml\n[relay]\ndriver = "modbus"\nport = "{site.twin.port}"\n')
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "--config", site.config, "lock"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "Locked.\n")
    assert not [name for name in ("cv2", "numpy", "sqlalchemy") if f" {name}\n" in done.stderr]
    site.twin.unplug()
    assert site.cli("lock").exit_code == 1


def test_open_gives_one_logged_pulse_and_locks_even_if_stopped(tmp_path):
    with Site(tmp_path, board="lcus") as site:
        command = [*COMMAND, "--config", site.config, "open", "--reason", "Wiring"]
        subprocess.run(command, check=True)
        until(lambda: not site.twin.unlocked)
        assert [pulse.seconds > 0.5 * UNLOCK_SECONDS for pulse in site.twin.pulses] == [True]
        assert [(it.kind, it.note) for it in site.events()] == [
            ("granted", "Wiring"),
            ("relay_unconfirmed", ""),
        ]

        site.configure(door={"unlock_seconds": 60})
        with subprocess.Popen(command) as process:
            until(lambda: site.twin.unlocked)
            process.send_signal(signal.SIGTERM)
        until(lambda: not site.twin.unlocked, 5)
