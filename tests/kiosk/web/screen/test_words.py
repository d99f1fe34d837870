"""Every text of the door screen: that it is translated, true, and fits."""

import re
from dataclasses import replace
from itertools import product

import pytest
from babel.messages.extract import extract_from_file
from playwright.sync_api import expect

from enrollment.log.catalogue import Outcome, Reason
from kiosk.door.capture.guidance import Guidance, Request
from kiosk.door.capture.snapshot import Prompt, Snapshot, State
from kiosk.door.capture.trigger import Trigger
from kiosk.door.decision import Decision
from kiosk.door.health import Part
from kiosk.languages.languages import PLACEHOLDER, spoken
from kiosk.settings.sections import CONSENT_NOTICE, SiteSettings
from kiosk.vision.retry import Problem
from kiosk.web.screen import words
from tests.kiosk.web.conftest import staffed

CODES = ["en", "tr", "de", "es"]
ENGLISH, *TRANSLATED = spoken(SiteSettings(languages=CODES))
SIZES = [(640, 480), (720, 720), (800, 480), (800, 390), (480, 800), (600, 700)]
# What lies outside the screen or its own place on it, and keys that are too small for a finger.
MISFITS = """() => [...document.querySelectorAll("button[lang]")].flatMap((language) => {
  language.click();
  const within = (a, b) =>
    Math.min(a.left - b.left, b.right - a.right, a.top - b.top, b.bottom - a.bottom) > -1;
  const parts = document.querySelectorAll("#stage, #keypad, button, h1, #message, #held, header > *");
  return [...parts].filter((part) => {
    const box = part.getBoundingClientRect();
    const places = [document.body, part.closest("main")].filter(Boolean);
    return box.width && (
      !places.every((place) => within(box, place.getBoundingClientRect())) || box.bottom > innerHeight
      || (part.matches("h1, #message") && part.scrollHeight > part.clientHeight + 8)
      || (part.dataset.key && box.height < 36));
  }).map((part) => `${language.lang}: ${part.id || part.textContent}`);
})"""


def after(outcome, reason=None, state=State.REFUSED, **more):
    return Snapshot(state, Prompt.OUTCOME, Decision(outcome, reason, wait=300), **more)


EVERY_MESSAGE = [
    *(after(outcome) for outcome in Outcome),
    *(after(outcome, reason) for outcome, reason in product([Outcome.REFUSED, Outcome.DELAYED], Reason)),
    *(Snapshot(State.RETRY, Prompt.ADVICE, advice=problem) for problem in Problem),
    *(Snapshot(State.ENROLLING, Prompt.GUIDANCE, guidance=Guidance(code, 2)) for code in Request),
    *(Snapshot(State.OUT_OF_SERVICE, Prompt.FAULT, fault=part) for part in Part),
    *(Snapshot(State.READY, Prompt.LAY_HAND, trigger=trigger) for trigger in Trigger),
    *(Snapshot(state, Prompt.PAUSED, seconds=4) for state in State),
]


@pytest.mark.parametrize("language", TRANSLATED, ids=CODES[1:])
def test_each_catalogue_has_every_text_and_no_other(language):
    marked = {text for _, text, *_ in extract_from_file("python", words.__file__)}
    assert set(language.texts) == {*marked, CONSENT_NOTICE}
    for english, translated in language.texts.items():
        assert PLACEHOLDER.findall(english) == PLACEHOLDER.findall(translated)
    for screen in EVERY_MESSAGE:
        assert words.title(screen, language) != words.title(screen, ENGLISH)
        assert "{" not in (said := words.message(screen, language)) and said != words.message(screen, ENGLISH)


def test_no_pin_is_offered_where_none_would_be_taken():
    for screen in EVERY_MESSAGE:
        assert not re.search(
            "use your (ID and )?PIN", words.message(replace(screen, pin_works=False), ENGLISH)
        )


def test_a_wrong_pin_reads_the_same_whether_or_not_the_id_exists():
    reasons = Reason.UNKNOWN_ID, Reason.NOT_THEIR_PIN, Reason.HAS_NO_PIN
    assert len({words.message(after(Outcome.WRONG_PIN, reason), ENGLISH) for reason in reasons}) == 1


def test_the_fullest_screens_fit_small_displays_in_every_language(tmp_path, tab):
    asks_id = {"needs_id": True, "trigger": Trigger.BUTTON}
    fullest = [
        (after(Outcome.REFUSED, Reason.CLOCK_WRONG, **asks_id), ""),
        (after(Outcome.NO_MATCH, **asks_id), "9" * 63 + "1"),
        (Snapshot(State.PLACE_HAND, Prompt.LAY_HAND, held_id="W" * 64, can_scan=True, **asks_id), ""),
        (Snapshot(State.SCANNING, Prompt.HOLD_STILL, held_id="42", progress=0.4, **asks_id), ""),
        (after(Outcome.GRANTED, state=State.WELCOME, name="Name " * 12, unlocked=True, **asks_id), ""),
        (Snapshot(State.ENROLLING, Prompt.GUIDANCE, guidance=Guidance(Request.TRIAL)), ""),
    ]
    sections = {"site": {"languages": CODES}, "door": {"name": "W" * 64}}
    with staffed(tmp_path, **sections) as site, site.in_process() as door:
        page = tab(f"{site.url}/door/")
        for snapshot, typed in fullest:
            door.screen = lambda snapshot=snapshot: snapshot
            page.keyboard.press("Escape")
            page.get_by_role("button", name="English").click()
            expect(page.locator("#message")).to_have_text(words.message(snapshot, ENGLISH))
            page.keyboard.type(typed)
            for width, height in SIZES:
                page.set_viewport_size({"width": width, "height": height})
                assert page.evaluate(MISFITS) == [], (snapshot.state, width, height)
            if typed:
                ends = page.locator("#typed, #typed span").evaluate_all(
                    "all => all.map(part => Math.round(part.getBoundingClientRect().right))"
                )
                assert ends[0] == ends[1]
