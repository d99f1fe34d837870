"""Both faces in headless Chromium, against the real daemon."""

import csv
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from enrollment.access import lockdown
from enrollment.log import events
from enrollment.people import people
from kiosk.demo.hands import empty_glass
from tests.kiosk.web.conftest import staffed
from tests.support.browsing import door_screen, follow, logged_in, press, says, tap
from tests.support.client import HOSTILE
from tests.support.harness import hand, until

RECORD_SOUND = """() => {
  window.notes = [];
  const start = OscillatorNode.prototype.start;
  OscillatorNode.prototype.start = function (when) {
    notes.push(this.frequency.value);
    start.call(this, when);
  };
}"""


def test_a_person_is_enrolled_let_in_suspended_and_refused(site, tab):
    site.start()
    screen, desk = door_screen(tab, site), logged_in(tab, site)
    follow(desk, "Enrol")
    desk.get_by_label("Name").fill(HOSTILE)
    desk.get_by_label("ID", exact=True).fill("007")
    desk.get_by_label("They have read the notice").check()
    press(desk, "Start scanning")
    says(screen, "Enrolment")

    for pixels, on_desk, on_screen in [
        (hand(7, 0), "Placement 2 of 3", "2 to go"),
        (hand(7, 1, fingers_together=True), "Spread your fingers", "Spread your fingers"),
        (hand(7, 1), "Placement 3 of 3", "1 to go"),
        (hand(7, 2), "right hand is saved", "Now a trial"),
        (hand(7, 3), "Enrolled and recognised", "You are enrolled"),
    ]:
        site.place(pixels)
        press(desk, "Scan")
        expect(desk.locator("#next-step")).to_contain_text(on_desk)
        says(screen, on_screen)
    desk.wait_for_load_state()
    assert desk.locator("img").evaluate_all("all => all.map(img => img.naturalWidth > 0)") == [True] * 4
    press(desk, "Finish")
    expect(desk.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    assert not site.twin.pulses and not site.outcomes()

    site.place(hand(7, 4))
    says(screen, f"Welcome{HOSTILE}")
    until(lambda: len(site.twin.pulses) == 1)

    press(desk, "Suspend")
    expect(desk.locator("#notice")).to_contain_text("Suspended")
    site.place(hand(7, 5))
    says(screen, "No entry")
    assert "Çağla" not in screen.content() and len(site.twin.pulses) == 1

    follow(desk, "Events")
    desk.get_by_label("Outcome").select_option(label="Turned away")
    press(desk, "Filter")
    expect(desk.locator("td.reason")).to_have_text(["Suspended"])
    with desk.expect_download() as download:
        press(desk, "Export as CSV")
    [row] = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["Event"], row["ID"], row["Name"], row["Reason"]) == ("refused", "007", HOSTILE, "suspended")

    site.configure(web={"listen": site.health()["web"]})
    assert site.stop() == 0
    says(screen, "Out of service")
    site.start()
    says(screen, "Ready")


def test_a_roster_is_imported_and_the_site_locked_down(site, door, tab):
    site.add_with_pin("1", name="Before")
    screen, desk = door_screen(tab, site), logged_in(tab, site)
    follow(desk, "People")
    follow(desk, "Import")
    data = "Staff list\nEmployee no;Full name;Desk\n0042;Zoë Ñ;3\n1;After;4\n".encode("utf-8-sig")
    desk.get_by_label("CSV or Excel").set_input_files(
        {"name": "hr.csv", "mimeType": "text/csv", "buffer": data}
    )
    press(desk, "Preview")
    desk.get_by_label("its hand or PIN is that of 'Before'").select_option("The same person: rename them")
    press(desk, "Preview")
    expect(desk.locator("main")).to_contain_text("Before → After")
    expect(desk.locator("main")).to_contain_text("not used: Desk")
    assert people.count(site.store) == 1
    press(desk, "Import")
    expect(desk.locator("td.lead")).to_have_text(["After", "Zoë Ñ"])
    assert people.by_id(site.store, "0042").consent_at is None
    desk.go_back()
    expect(desk.locator("main")).to_contain_text("That preview is used up")

    follow(desk, "Doors")
    press(desk, "Lock down")
    press(desk, "Cancel")
    assert not lockdown.is_on(site.store)
    press(desk, "Lock down")
    press(desk.get_by_role("dialog"), "Lock down")
    says(screen, "Lockdown")
    expect(screen.get_by_role("button")).to_have_count(0)

    lockdown.switch(site.store, "cli:root", False)
    expect(desk.locator("#state")).to_contain_text("Locked and ready")  # with no reload

    follow(desk, "People")  # an alarm also reaches a page that does not refresh itself
    events.record(site.store, "door_forced")
    press(desk, "Acknowledge Door forced open: main")
    expect(desk.locator("#notice")).to_contain_text("Acknowledged")
    assert desk.url.endswith("/desk/people")


def test_a_tab_that_is_out_of_date_is_shown_afresh_and_can_be_reloaded(site, door, tab):
    key = site.add_with_pin("1", name="Ann").key
    logged_in(tab, site).wait_for_url("**/desk/")
    first, second = (tab(f"{site.url}/desk/people/{key}") for _ in range(2))
    first.get_by_label("Valid until", exact=True).fill("2020-01-31")  # and no time
    press(first, "Save")
    expect(first.locator("#notice.warn")).to_contain_text("their access ended on 2020-01-31")

    second.get_by_label("Name").fill("Anne")
    press(second, "Save")
    expect(second.get_by_role("alert")).to_contain_text("changed while your page was open")
    expect(second.get_by_label("Valid until", exact=True)).to_have_value("2020-01-31")
    expect(second).to_have_url(first.url)
    follow(second, "Events")
    assert second.go_back().request.method == "GET"


def test_a_pin_by_touch_and_a_card_by_typing(site, door, tab):
    site.add_with_pin("0042", "730518", name="Keypad user")
    screen = door_screen(tab, site)
    screen.evaluate(RECORD_SOUND)
    press(screen, "Use a PIN")
    tap(screen, "0042")
    tap(screen, "999999")
    says(screen, "not recognised")
    assert not site.twin.pulses
    assert screen.evaluate("notes.at(-1) < notes.at(-2)")

    screen.keyboard.type("0042\n")  # a card reader
    screen.keyboard.type("730518")
    expect(screen.locator("#typed")).to_have_text("••••••")
    screen.keyboard.press("Enter")
    says(screen, "WelcomeKeypad user")
    assert screen.evaluate("notes.at(-1) > notes.at(-2)")
    assert [event.kind for event in site.outcomes()] == ["wrong_pin", "granted"]


def test_half_an_entry_is_wiped_for_the_next_person(site, door, tab):
    screen = door_screen(tab, site)
    screen.clock.install()
    screen.keyboard.type("42\n1234")
    screen.clock.fast_forward(21_000)
    says(screen, "Ready")
    screen.keyboard.type("7")
    expect(screen.locator("#keypad")).to_contain_text("Your ID")
    expect(screen.locator("#typed")).to_have_text("7")


def test_id_then_hand_then_a_touch(tmp_path, tab):
    with staffed(tmp_path, scanner="sane", door={"mode": "id+hand"}) as site:
        site.configure(scanner={"trigger": "screen"})
        site.enroll(1, name="First")
        site.enroll(2, name="Second")
        site.add_with_pin("2")
        site.place(empty_glass())
        screen = door_screen(tab, site.start())

        tap(screen, "2")
        says(screen, "Now your hand")
        site.place(hand(1, 2))
        screen.locator(".halo").click()
        says(screen, "No entry")
        assert "First" not in screen.content() and "Second" not in screen.content()

        screen.keyboard.type("1\n")
        says(screen, "Now your hand")
        screen.keyboard.press("Enter")
        says(screen, "WelcomeFirst")

        screen.keyboard.type("2\n")
        says(screen, "Now your hand")
        press(screen, "Use a PIN")
        tap(screen, "482913")
        says(screen, "WelcomeSecond")
        assert [event.kind for event in site.outcomes()] == ["no_match", "granted", "granted"]


def test_another_page_on_this_machine_can_neither_type_nor_watch(site, door, tab, tmp_path):
    site.add_with_pin("1")
    (folder := tmp_path / "other").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as other:
        threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        page = tab(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    heard = page.evaluate(
        """async (url) => {
          const body = new URLSearchParams({ id: "1", pin: "482913" });
          await fetch(`${url}/door/pin`, { method: "POST", mode: "no-cors", body }).catch(() => {});
          const source = new EventSource(`${url}/door/events`);
          return new Promise((tell) => (source.onmessage = source.onerror = (event) => tell(event.type)));
        }""",
        site.url,
    )
    assert heard == "error" and not site.outcomes()


def test_every_page_fits_a_phone_and_a_small_monitor_and_names_its_controls(site, door, tab):
    key = site.add_with_pin("9" * 64, name="W" * 200).key
    page = logged_in(tab, site)
    page.wait_for_url("**/desk/")
    paths = "people people/new import enrol access access/group access/schedule events tuning holds staff"
    paths += " door?name=main alarms attendance attendance?totals=1 attendance/present"
    events.record(site.store, "punched_in", person=key)
    events.record(site.store.at("W" * 64), "door_forced")
    for path in ["", f"people/{key}", f"enrol?person={key}", "password", "scanner", *paths.split()]:
        assert page.goto(f"{site.url}/desk/{path}").ok
        for width in (360, 1024):
            page.set_viewport_size({"width": width, "height": 700})
            boxes = page.locator("html, .card")
            assert boxes.evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)"), path
        controls = page.locator("input:visible, select, textarea")
        assert controls.evaluate_all("all => all.every(c => c.labels.length || c.ariaLabel)"), path
