"""The door screen in headless Chromium, against the real daemon and SANE."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from enrollment.access import lockdown
from tests.kiosk.web.conftest import staffed
from tests.support.browsing import door_screen, press, says, tap
from tests.support.harness import ACTOR, hand, until

PIN, WRONG_PIN = "482913", "730518"
RECORD = """() => {
  window.titles = [];
  window.clear = new Set();
  window.progress = [];
  new MutationObserver(() => {
    const title = document.getElementById("title").textContent;
    if (titles.at(-1) !== title) titles.push(title);
    for (const part of document.querySelectorAll(".tail")) clear.add(part.textContent);
    if (!document.getElementById("progress").hidden) progress.push(document.getElementById("progress").value);
  }).observe(document.body, { subtree: true, childList: true, attributes: true });
}"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with staffed(tmp_path_factory.mktemp("door"), scanner="lide220", flatbed={"haste": 5}) as site:
        for number, name in ((1, "Alice"), (2, "Pia")):
            site.enroll(number, name=name)
            site.add_with_pin(str(number), PIN)
        yield site.start()


@pytest.fixture
def at_door(running, tab):
    """Sets the door up, and gives its screen and what tells the outcomes since."""

    def arrive(**door):
        running.glass.clear()
        running.reload(door={"mode": "hand", "pin": "instead", "unlock_seconds": 0.2} | door)
        screen, before = tab(f"{running.url}/door/"), len(running.outcomes())
        expect(screen.locator("#clock")).not_to_be_empty()
        screen.evaluate(RECORD)
        return screen, lambda: [(it.kind, it.person_id) for it in running.outcomes()[before:]]

    return arrive


def test_a_double_tap_after_a_pin_scans_nothing_and_the_unlock_is_shown(running, at_door):
    screen, outcomes = at_door(unlock_seconds=60)
    passes = running.glass.passes
    screen.keyboard.press("Tab")
    screen.keyboard.press("Tab")
    screen.keyboard.press("Enter")  # "Use a PIN" is the second stop
    tap(screen, "1")
    screen.keyboard.type(PIN)
    screen.get_by_role("button", name="Enter").dblclick()
    screen.keyboard.press("Enter")
    says(screen, "WelcomeAlice")
    expect(screen.locator("#unlocked")).to_be_visible()
    assert screen.evaluate("titles")[-3:] == ["ID and PIN", "Checking", "Welcome"]

    screen.keyboard.type(f"2\n{WRONG_PIN}\n")
    says(screen, "UnlockedThat ID and PIN were not recognised")
    assert (outcomes(), running.glass.passes) == ([("granted", "1"), ("wrong_pin", "2")], passes)
    running.cli("lock")
    expect(screen.locator("#title")).not_to_have_text("Unlocked")


def test_the_pass_shows_its_progress_and_a_pin_can_be_typed_during_it(running, at_door):
    screen, outcomes = at_door()
    running.place(hand(2, 3))
    press(screen, "Scan my hand")
    says(screen, "WelcomePia")
    progress = screen.evaluate("progress")
    assert progress == sorted(progress) and progress[-1] > 0

    running.glass.clear()
    screen.evaluate("titles.length = 0")
    press(screen, "Scan my hand")
    until(lambda: "Hold still" in screen.evaluate("titles"))
    press(screen, "Use a PIN")
    screen.keyboard.type(f"1\n{PIN}\n")
    says(screen, "WelcomeAlice")
    assert outcomes()[-1] == ("granted", "1")


def test_the_id_that_is_held_is_shown_and_a_pin_never_is(running, at_door):
    screen, outcomes = at_door(mode="id+hand")
    screen.keyboard.type("1\n")  # and Alice leaves
    says(screen, "Now your hand")
    press(screen, "Use a PIN")
    expect(screen.locator("#held")).to_contain_text("ID 1")
    press(screen, "Not me")
    screen.keyboard.type(f"2\n{WRONG_PIN}\n")
    says(screen, "not recognised")
    screen.keyboard.type(f"2\n{PIN}\n")
    says(screen, "WelcomePia")

    screen.keyboard.type(f"2\n{PIN}\n")  # without asking to use a PIN
    expect(screen.locator("#held-id")).to_have_text("••••••")
    assert not [text for text in screen.evaluate("[...clear]") if re.match("48|73", text)]
    assert outcomes() == [("wrong_pin", "2"), ("granted", "2")]
    press(screen, "Cancel")


def test_a_miss_offers_only_what_would_work(running, at_door):
    screen, _ = at_door(mode="id+hand")
    for code, key in (("Digit1", "&"), ("Enter", "Enter")):  # a badge reader under AZERTY
        screen.dispatch_event("body", "keydown", {"code": code, "key": key})
    expect(screen.locator("#held")).to_contain_text("ID 1")
    running.place(hand(3, 0))
    press(screen, "Scan my hand")
    says(screen, "To try again, type your ID. Or use your PIN.")
    expect(screen.locator("#scan")).to_be_hidden()
    lockdown.switch(running.store, ACTOR, True)
    try:
        says(screen, "Lockdown")
        expect(screen.get_by_role("button")).to_have_count(0)
    finally:
        lockdown.switch(running.store, ACTOR, False)


def test_a_hand_and_then_a_pin(running, at_door):
    screen, outcomes = at_door(pin="also")
    expect(screen.locator("#scan")).to_be_visible()
    expect(screen.locator("#use-pin")).to_be_hidden()
    running.place(hand(1, 4))
    press(screen, "Scan my hand")
    says(screen, "Now your PIN")
    assert "Alice" not in screen.content()
    tap(screen, PIN)
    says(screen, "WelcomeAlice")
    assert until(lambda: outcomes()[-1] == ("granted", "1"))
    assert PIN not in screen.evaluate("[...clear]")


def test_the_visitor_chooses_a_language_and_it_returns_to_the_default(running, at_door):
    screen, _ = at_door()
    running.reload(site={"languages": ["de", "tr", "en"]})  # the page follows by itself
    try:
        says(screen, "Bereit")
        press(screen, "Türkçe")
        press(screen, "PIN kullan")
        screen.keyboard.type(f"1\n{PIN}\n")
        says(screen, "Hoş geldinizAlice")
        expect(screen.locator("html")).to_have_attribute("lang", "tr")
        says(screen, "Bereit")

        screen.clock.install()
        press(screen, "English")
        says(screen, "Ready")
        screen.clock.fast_forward(21_000)
        says(screen, "Bereit")
    finally:
        running.reload(site={"languages": ["en"]})


def test_the_header_follows_a_new_name(site, tab):
    with site.in_process():
        screen = door_screen(tab, site)
        site.configure(web={"listen": site.health()["web"]}, door={"name": "north"})
    says(screen, "Out of service")
    with site.in_process():
        expect(screen.locator("#door")).to_have_text("north")


def test_an_unlock_on_purpose_and_a_punch_are_named(site, door, tab):
    site.add_with_pin("1", name="Alice")
    screen, until_then = door_screen(tab, site), datetime.now(UTC) + timedelta(hours=2)
    assert site.cli("unlock", "--until", f"{until_then:%Y-%m-%d %H:%M}", "--reason", "Party").exit_code == 0
    says(screen, f"Unlocked until {until_then:%H:%M}")
    site.cli("unlock", "--end")
    says(screen, "Ready")

    site.configure(relay={"driver": "none"}, door={"direction": "in"})
    door.reload(site.settings)
    screen.keyboard.type(f"1\n{PIN}\n")
    says(screen, "Arrival recordedAlice")
    expect(screen.locator("#unlocked")).to_be_hidden()
