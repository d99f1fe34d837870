"""The scanner test, through real SANE where a face is tried, and on made-up passes where its advice is."""

import re
import threading
from contextlib import contextmanager
from subprocess import PIPE, Popen

import numpy as np
import pytest
from playwright.sync_api import expect

from drivers.scanners.scanner import NATIVE_DPI, Scan, ScannerInfo
from enrollment.people.actor import Actor, Forbidden, Role
from kiosk.demo.hands import empty_glass
from kiosk.door.capture.trigger import Trigger
from kiosk.workflows.scanner import guide, report, steps
from kiosk.workflows.scanner.bench import BenchStatus, BorrowedBench, Pass
from kiosk.workflows.scanner.steps import ScannerTest, Step
from tests.kiosk.web.conftest import browser as browser
from tests.kiosk.web.conftest import staffed
from tests.kiosk.web.conftest import tab as tab
from tests.support.browsing import follow, logged_in, press
from tests.support.harness import ACTOR, COMMAND, Site, hand

DARK = np.zeros_like(empty_glass())
GOOD = [DARK, DARK, hand(1, 0), hand(1, 1), hand(1, 2)]


class MadeUpBench:
    def __init__(self, pictures, presses=3, seconds=5):
        self.pictures, self.presses, self.seconds = iter(pictures), iter(range(presses + 1)), seconds
        self.most = presses

    def status(self):
        return BenchStatus(ScannerInfo("Made up", True), Trigger.BUTTON, None, next(self.presses, self.most))

    def scan(self):
        return Pass(Scan(next(self.pictures), NATIVE_DPI), self.seconds)


def lit(seed, level=0, noise=0):
    return np.clip(np.random.default_rng(seed).normal(level, noise, DARK.shape), 0, 255).astype(np.uint8)


def dusty():
    pixels = DARK.copy()
    pixels[::40, ::40] = 90
    return pixels


@pytest.mark.parametrize(
    ("bench", "topics", "fatal"),
    [
        (MadeUpBench(GOOD), [], False),
        (MadeUpBench(GOOD, presses=1, seconds=40), ["Pass", "Button"], True),
        (MadeUpBench([lit(1, 120, 5), lit(2, 120, 5), *GOOD[2:]]), ["Noise"], False),
        (MadeUpBench([lit(1, 120)[..., 0], lit(2, 120)[..., 0], *GOOD[2:]]), ["Picture", "Light"], False),
        (MadeUpBench([dusty(), dusty(), hand(1, 0), hand(2, 0), hand(3, 0)]), ["Dirt", "Matching"], True),
        (MadeUpBench([hand(1, 0), *[DARK] * 4]), ["Empty glass", "Placements"], True),
    ],
)
def test_each_flaw_gets_its_advice_and_no_other(bench, topics, fatal, monkeypatch):
    monkeypatch.setattr(steps, "PRESS_SECONDS", 0)
    test = ScannerTest(bench, ACTOR)
    while test.step is not Step.DONE:
        test.advance()
    found = [finding for finding in report.findings(test) if finding.topic != "Band needed"]
    assert [finding.topic for finding in found if finding.advice] == topics
    assert any(finding.fatal for finding in found) == fatal


def test_a_viewer_cannot_take_the_scanner():
    with pytest.raises(Forbidden):
        ScannerTest(MadeUpBench([]), Actor("guard", Role.VIEWER))


@contextmanager
def pressing(glass):
    done = threading.Event()

    def keep_pressing():
        while not done.wait(0.3):
            glass.press()

    (finger := threading.Thread(target=keep_pressing)).start()
    try:
        yield
    finally:
        done.set()
        finger.join()


def test_the_command_tries_a_latching_button_and_reports_a_jam(tmp_path):
    site, pictures = Site(tmp_path, "lide300", flatbed={"haste": 100}), iter(GOOD)
    command = [*COMMAND, "--config", site.config, "scanner", "test", "--pictures", tmp_path / "seen"]
    with Popen(command, env=site.env, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as test:
        for asked in test.stderr:
            if "press the button" in asked:
                site.glass.press()
            elif "press Enter" in asked:
                site.place(next(pictures))
                print(file=test.stdin, flush=True)
        said = test.stdout.read()
    assert test.returncode == 0, said
    for line in ("3 of 3 presses", "colour at 75 dpi", "3 of 3 usable", "3 of 3 pairs", "% of a pass"):
        assert line in said
    assert len(list((tmp_path / "seen").iterdir())) == 5

    with Site(tmp_path / "other", "plain") as site, site.in_process():  # borrowed from a running door
        site.glass.jam()
        done = site.cli("scanner", "test")
        assert (done.exit_code, "1 of the steps failed" in done.stdout) == (1, True), done.output


def test_a_button_on_the_relay_board_is_tried_too(tmp_path):
    with (
        Site(tmp_path, "plain", flatbed={"haste": 100}, relay={"trigger_input": 1}) as site,
        site.in_process() as door,
    ):
        test = ScannerTest(BorrowedBench(door), ACTOR)
        site.twin.inputs = {1}
        test.advance()
        assert (test.presses, test.step) == (1, Step.BUTTON)
        test.bench.scan()
        assert door.screen().prompt == "guidance"  # and no call for a hand, while the glass is to be empty


def test_the_desk_walks_through_it_and_opens_nothing(tmp_path, tab):
    with staffed(tmp_path, scanner="lide220", flatbed={"haste": 100}) as site, site.in_process() as door:
        site.enroll(1)
        page = logged_in(tab, site)
        follow(page, "Scanner")
        press(page, "Start the test")
        expect(page.locator("#next-step")).to_contain_text("Press 1 of 3")
        with pressing(site.glass):
            press(page, "Count the presses")
            expect(page.locator("#next-step")).to_contain_text("Empty glass 1")
        stale = tab(page.url)
        for pixels, following in zip(GOOD, ["glass 2", "ment 1", "ment 2", "ment 3", "over"], strict=True):
            site.place(pixels)
            press(page, "Scan")
            expect(page.locator("#next-step")).to_contain_text(following)
        press(stale, "Scan")
        expect(stale.get_by_role("alert")).to_contain_text("has moved on")

        page.wait_for_load_state()
        assert page.locator("img").evaluate_all("all => all.map(img => img.naturalWidth > 0)") == [True] * 4
        assert "3 of 3 pairs" in page.request.get(f"{site.url}/desk/scanner/report").text()
        assert page.request.get(f"{site.url}/desk/scanner/guide").body().startswith(b"%PDF")
        picture = site.url + page.locator("img").last.get_attribute("src")
        press(page, "Finish")
        expect(page.locator("#notice")).to_contain_text("discarded")
        assert page.request.get(picture).status == 404
        assert (door.screen().state, site.outcomes(), site.twin.pulses) == ("ready", [], [])


def test_the_guide_prints_at_true_size(tmp_path):
    site, file = Site(tmp_path), tmp_path / "guide.pdf"
    assert [site.cli("scanner", "guide", file).exit_code for _ in range(2)] == [0, 1]  # it overwrites nothing
    boxes = re.findall(rb"MediaBox \[ 0 0 ([\d.]+) ([\d.]+) \]", file.read_bytes())
    assert [[round(float(points) * 25.4 / 72) for points in box] for box in boxes] == [[210, 279]] * 2
    ruler = (np.asarray(guide.sheet(guide.POSES[0])) == guide.INK)[round(59 / 25.4 * guide.DPI)]
    assert ruler.sum() * 25.4 / guide.DPI == pytest.approx(100, abs=0.3)
