"""A member's hand on SANE's glass opens the door, and nothing else does."""

import signal
import subprocess

import pytest

from drivers.scanners.images import read_image
from enrollment.log import audit
from enrollment.people import people
from tests.support.hands import real_folder
from tests.support.harness import ACTOR, COMMAND, Site, hand, until


def generated_people(site):
    for person in (1, 2):
        site.enroll(person)
    return [hand(person, 5) for person in (1, 2, 3)]


def real_people(site):
    scans = [sorted(person.iterdir()) for person in sorted(real_folder("flatbed").iterdir())]
    scans = [files for files in scans if len(files) >= 3][:3]
    for id, files in zip("12", scans, strict=False):
        assert site.cli("enroll", id, "--consent", *files[1:3]).exit_code == 0
    return [read_image(files[0]).pixels for files in scans]


@pytest.mark.parametrize("enrol", [generated_people, real_people])
def test_only_a_member_opens_the_door(tmp_path, enrol):
    with Site(tmp_path, "sane", "lcus", door={"unlock_seconds": 0.5}) as site:
        member, suspended, stranger = enrol(site)
        site.start()
        site.lift()
        assert (site.twin.pulses, site.outcomes()) == ([], [])

        granted = site.present(member)
        assert (granted.kind, granted.person_id) == ("granted", "1")
        until(lambda: site.twin.pulses and not site.twin.unlocked)
        assert 0.45 < site.twin.pulses[0].seconds < 1.5
        assert site.attempt(granted) == ["granted", "relay_unconfirmed"]
        site.let_scans_pass(5)  # the hand is left on the glass

        assert site.present(stranger).kind == "no_match"  # with no empty glass in between, as in a queue
        people.suspend(site.store, ACTOR, people.by_id(site.store, "2").key)
        refused = site.present(suspended)
        assert (refused.kind, refused.reason, refused.person_id) == ("refused", "suspended", "2")
        site.lift()
        assert [event.kind for event in site.outcomes()] == ["granted", "no_match", "refused"]
        assert len(site.twin.pulses) == 1

        site.reload(door={"unlock_seconds": 60})
        site.present(member)
        until(lambda: site.twin.unlocked)
        assert site.stop(signal.SIGTERM) == 0
        until(lambda: not site.twin.unlocked, 5)
        assert len(site.twin.pulses) == 2
        assert site.events()[-1].kind == "stopped"
        assert not audit.verify(site.store).problems


def test_a_hand_not_laid_for_the_door_opens_nothing(tmp_path):
    with Site(tmp_path, "sane") as site:
        site.enroll(1)
        site.place(hand(1, 5))
        site.start()
        site.let_scans_pass()

        site.place(hand(2, 0))
        until(site.outcomes)
        done = site.cli("enroll", "2", "--consent", "--scan")
        assert "enrolled the right hand, from 1 scan" in done.output
        site.let_scans_pass()  # the enrolled hand is still there
        assert [event.kind for event in site.outcomes()] == ["no_match"]
        assert site.twin.pulses == []

        site.lift()
        assert site.present(hand(2, 5, fingers_together=True)).kind == "retry"
        site.let_scans_pass()
        assert site.present(hand(2, 5)).kind == "granted"  # corrected without lifting
        assert [event.kind for event in site.outcomes()] == ["no_match", "retry", "granted"]


def test_killed_in_mid_pulse_a_latching_relay_is_locked_by_lock_and_by_the_next_start(tmp_path):
    with Site(tmp_path, board="lcus", door={"unlock_seconds": 60}) as site:
        site.enroll(1)
        site.start().present(hand(1, 5))
        site.stop(signal.SIGKILL)
        assert site.twin.unlocked
        assert site.cli("lock").exit_code == 0
        until(lambda: not site.twin.unlocked)

        site.start().present(hand(1, 5))
        site.stop(signal.SIGKILL)
        site.settings.store.key_file.unlink()
        command = [*COMMAND, "--config", site.config, "run"]
        failed = subprocess.run(command, env=site.env, capture_output=True, text=True)
        assert (failed.returncode, "key" in failed.stderr, "Traceback" in failed.stderr) == (2, True, False)
        until(lambda: not site.twin.unlocked)
        assert len(site.twin.pulses) == 2
