"""What `enroll` says and asks. The rules themselves are tested with the workflow."""

from PIL import Image

from enrollment.people import people
from kiosk.cli import enroller
from kiosk.door.capture.guidance import Guidance, Request
from tests.support.harness import Site, hand


def test_adding_scans_and_replacing_a_hand_with_another(site):
    own, other = site.folder / "own.bmp", site.folder / "other.bmp"
    for file, pixels in [(own, hand(1, 2)), (other, hand(2, 0))]:
        Image.fromarray(pixels).save(file, dpi=(45, 45))
    site.enroll(1)
    assert "added 1 scan to the right hand" in site.cli("enroll", "1", "--consent", "--add", own).stdout
    assert "Nobody has the ID" in site.cli("enroll", "9", "--consent", "--add", own).stderr

    asked = site.cli("enroll", "1", "--consent", "--replace", other)
    assert (asked.exit_code, "add --yes" in asked.stderr) == (1, True)
    assert people.by_id(site.store, "1").hands == {"right": 3}
    assert site.cli("enroll", "1", "--consent", "--replace", "--yes", other).exit_code == 0
    assert people.by_id(site.store, "1").hands == {"right": 1}


def test_three_placements_at_the_scanner_and_then_a_trial(tmp_path, monkeypatch):
    with Site(tmp_path, "sane") as site:
        placements = iter(range(4))
        monkeypatch.setattr(enroller, "_invite", lambda _: site.place(hand(1, next(placements))))
        done = site.cli("enroll", "1", "--consent", "--scan")
    assert done.output == "1: enrolled the right hand, from 3 scans.\nRecognised.\n"


def test_the_door_screen_guides_each_step(tmp_path, monkeypatch):
    shown = []

    def invite(_):
        shown.append(door.screen().guidance)
        site.place(hand(1, len(shown) - 1))

    monkeypatch.setattr(enroller, "_invite", invite)
    with Site(tmp_path, "sane") as site, site.in_process() as door:
        assert site.cli("enroll", "1", "--consent", "--scan").stdout.endswith("Recognised.\n")
    again = [Guidance(Request.LAY_AGAIN, count) for count in (2, 1)]
    assert shown == [Guidance(Request.LAY_HAND), *again, Guidance(Request.TRIAL)]


def test_a_known_id_must_be_in_the_groups_that_are_named(site):
    Image.fromarray(hand(1, 0)).save(scan := site.folder / "scan.bmp", dpi=(45, 45))
    site.add_with_pin("1")
    assert site.cli("groups", "set", "Lab").exit_code == 0
    refused = site.cli("enroll", "1", "--consent", "--group", "Lab", scan)
    assert (refused.exit_code, "is not in 'Lab'" in refused.stderr) == (1, True)
    assert not people.by_id(site.store, "1").hands
    assert site.cli("enroll", "1", "--consent", "--group", "EVERYONE", scan).exit_code == 0
    assert people.by_id(site.store, "1").groups == ("Everyone",)


def test_consent_goes_with_the_last_hand(site):
    site.enroll(1)
    key = site.enroll(1, "left").key
    for side, code, left in [("left", 0, {"right": 2}), ("left", 1, {"right": 2}), ("right", 0, {})]:
        assert site.cli("people", "erase", "1", "--hand", side, "--yes").exit_code == code
        person = people.get(site.store, key)
        assert (person.hands, bool(person.consent_at)) == (left, bool(left))
