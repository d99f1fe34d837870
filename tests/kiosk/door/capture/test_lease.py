"""The scanner on loan to the desk."""

import threading

import pytest

from drivers.errors import DeviceError, ScannerBusy
from drivers.scanners.folder import FolderScanner
from kiosk.door.capture import lease, step
from kiosk.door.capture.guidance import Guidance, Request
from tests.support.harness import hand, until


def test_no_scan_opens_the_door_meanwhile_and_pins_still_do(site, door):
    site.enroll(1)
    site.add_with_pin("1")
    lent = door.lend_scanner("desk")
    lent.say(Guidance(Request.LAY_HAND))
    assert (door.screen().state, door.screen().guidance.code) == ("enrolling", "lay_hand")
    assert door.lend_scanner("desk") == lent
    with pytest.raises(ScannerBusy, match="another enrolment"):
        door.lend_scanner("other desk")

    door.touch()
    site.place(hand(1, 5))
    assert door.recognizer().recognize(lent.scan().reading.template).owner
    site.place(hand(2, 0, fingers_together=True))
    advice = lent.scan().reading.problem
    until(lambda: door.screen().advice == advice)
    site.place(hand(2, 0))
    site.enroll_samples("2", [lent.scan().reading])
    assert (site.outcomes(), site.twin.pulses) == ([], [])
    assert site.outcome_of(lambda: door.submit_pin("1", "482913")).kind == "granted"

    lent.give_back()
    assert site.present(hand(2, 5)).kind == "granted"


def test_idleness_gives_it_back(site, door, monkeypatch):
    monkeypatch.setattr(step, "LEASE_SECONDS", 0.5)
    site.enroll(1)
    lent = door.lend_scanner("desk")
    until(lambda: door.screen().state == "ready")
    with pytest.raises(ScannerBusy, match="gone back"):
        lent.scan()
    assert site.present(hand(1, 5)).kind == "granted"


def test_a_scan_under_way_when_the_desk_takes_over_opens_nothing(site, door, monkeypatch):
    site.enroll(1)
    scan, lent = FolderScanner.sweep, threading.Event()

    def overtaken(scanner, top):
        door.lend_scanner("desk")
        lent.set()
        return scan(scanner)

    monkeypatch.setattr(FolderScanner, "sweep", overtaken)
    site.place(hand(1, 5))
    until(lambda: lent.is_set() and door.screen().state == "enrolling")
    assert (site.outcomes(), site.twin.pulses) == ([], [])


def test_the_desk_hears_of_a_broken_scanner_and_of_a_file_that_never_came(site, door, monkeypatch):
    lent = door.lend_scanner("desk")
    with monkeypatch.context() as patch:
        patch.setattr(lease, "WAIT_SECONDS", 0.1)
        assert lent.scan().reading.problem == "no_hand"
    site.drop.rmdir()
    with pytest.raises(DeviceError, match="missing"):
        lent.scan()
