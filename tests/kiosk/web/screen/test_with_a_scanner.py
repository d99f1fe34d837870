"""Both faces in a browser, with a scanner behind the real SANE library: at work, hung and jammed."""

import pytest
from playwright.sync_api import expect

from tests.kiosk.web.conftest import staffed
from tests.support.browsing import door_screen, follow, logged_in, press, says
from tests.support.harness import hand, until

INPUT = 1


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    sections = {"flatbed": {"haste": 200}, "relay": {"trigger_input": INPUT}}
    with staffed(tmp_path_factory.mktemp("flatbed"), scanner="lide300", **sections) as site:
        site.enroll(1, name="Ada")
        site.add_with_pin("2", name="Bo")
        with site.in_process() as door:
            yield site, door


def use(running, **scanner):
    site, door = running
    site.glass.mend()
    site.glass.clear()
    site.configure(scanner=scanner)
    door.reload(site.settings)
    until(lambda: door.scanner_status().trigger == scanner["trigger"] and door.health().ok)
    return site


def ask_for_a_scan(site, screen, trigger):
    if trigger == "button":
        site.glass.press()
    elif trigger == "input":
        site.twin.inputs = {INPUT}
    elif trigger == "screen":
        press(screen, "Scan my hand")


def enter_by_pin(site, screen):
    pulses = len(site.twin.pulses)
    press(screen, "Use a PIN")
    screen.keyboard.type("2\n482913\n")
    until(lambda: len(site.twin.pulses) > pulses)


@pytest.fixture(autouse=True)
def brief_outcomes(monkeypatch):
    monkeypatch.setattr("kiosk.door.capture.snapshot.OUTCOME_SECONDS", 0.1)


def test_a_hand_is_enrolled_from_the_whole_glass_and_then_opens_the_door(running, tab):
    site = use(running, trigger="button")
    screen, desk = door_screen(tab, site), logged_in(tab, site)
    follow(desk, "Enrol")
    desk.get_by_label("Name").fill("Cy")
    desk.get_by_label("ID", exact=True).fill("3")
    desk.get_by_label("They have read the notice").check()
    press(desk, "Start scanning")
    for placement, next_step in enumerate(["2 of 3", "3 of 3", "hand is saved", "Enrolled and recognised"]):
        site.place(hand(7, placement))
        site.glass.press()  # opens nothing meanwhile
        press(desk, "Scan")
        expect(desk.locator("#next-step")).to_contain_text(next_step)
    press(desk, "Finish")
    says(screen, "Ready")
    assert site.glass.passes[-4:] == [(0, 297)] * 4 and not site.twin.pulses

    site.place(hand(7, 4))
    granted = site.outcome_of(site.glass.press)
    assert (granted.kind, granted.person_id) == ("granted", "3")


def test_a_pin_can_be_reached_while_a_scan_hangs(running, tab):
    site = use(running, trigger="screen")
    screen = door_screen(tab, site)
    site.glass.hang()
    press(screen, "Scan my hand")
    says(screen, "Hold still")
    enter_by_pin(site, screen)


@pytest.mark.parametrize("trigger", ["button", "input", "screen", "presence"])
@pytest.mark.parametrize("fault", ["hang", "jam"])
def test_a_broken_scanner_is_down_until_a_scan_succeeds(running, tab, monkeypatch, trigger, fault):
    monkeypatch.setattr("kiosk.door.capture.step.CHECKS", (0.2,))
    site = use(running, trigger=trigger, deadline_seconds=2)
    screen = door_screen(tab, site)
    recoveries = len(site.events("recovered"))
    getattr(site.glass, fault)()
    ask_for_a_scan(site, screen, trigger)
    says(screen, "The scanner is not working")
    site.twin.inputs = set()
    enter_by_pin(site, screen)
    says(screen, "The scanner is not working")
    assert (site.get("/healthz").status_code, len(site.events("recovered"))) == (503, recoveries)

    passes = len(site.glass.passes)
    site.glass.mend()
    says(screen, "Ready")
    assert site.get("/healthz").status_code == 200
    assert (0, 297) in site.glass.passes[passes:]
