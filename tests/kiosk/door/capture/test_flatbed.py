"""A running door on the simulated flatbed, whose carriage takes time."""

import pytest

from tests.kiosk.door.capture.test_looks import lying
from tests.support.harness import Site, hand, until


def test_the_latching_button_admits_again_and_again_and_the_carriage_stops_at_the_palm(tmp_path):
    with Site(tmp_path, "lide300", flatbed={"haste": 8}) as site:
        site.enroll(1)
        site.place(lying("home"))
        with site.in_process() as door:
            for number in range(2, 5):
                assert site.outcome_of(site.glass.press).kind == "granted"
                until(lambda number=number: len(site.glass.passes) == number and not door.health().unlocked)
        assert min(reached for _, reached in site.glass.passes[1:]) < 200  # on a busy machine some run on
        assert site.glass.calibrations == 1


def test_without_a_button_the_carriage_rests_until_the_screen_is_touched(tmp_path):
    with Site(tmp_path, "plain", flatbed={"haste": 200}) as site:
        site.enroll(1)
        site.place(hand(1, 5))
        with site.in_process() as door:
            until(lambda: site.glass.passes)
            assert door.scanner_status().trigger == "screen"
            assert site.outcome_of(door.touch).kind == "granted"
        assert site.glass.passes[0] == (0, 3)  # to see that it works
        assert len(site.glass.passes) <= 2


def test_presence_looks_at_strips_until_one_changes(tmp_path):
    with Site(tmp_path, "plain", flatbed={"haste": 200}) as site:
        site.configure(scanner={"trigger": "presence"})
        site.enroll(1)
        with site.in_process() as door:
            site.lift()
            for picture in (lying("home"), lying("far")):
                assert site.present(picture).kind == "granted"
                site.let_scans_pass()
                assert door.screen().awaits_lift
                settled = len(site.glass.passes)
                site.let_scans_pass()
                site.lift()
                assert not door.screen().awaits_lift
                assert {reached - top for top, reached in site.glass.passes[settled:]} == {3}
        assert len(site.outcomes()) == 2
        assert "trips a day" in site.cli("doctor").output


@pytest.mark.parametrize(("window", "skips", "extra"), [("true", True, 0), ("misplaced", False, 1)])
def test_the_door_learns_to_skip_unused_glass_unless_the_window_lies(
    tmp_path, monkeypatch, window, skips, extra
):
    monkeypatch.setattr("kiosk.door.capture.band.ENOUGH", 2)
    with Site(tmp_path, "plain", flatbed={"haste": 200, "window": window}) as site:
        site.enroll(1)
        site.place(lying("far"))
        with site.in_process() as door:
            until(lambda: site.glass.passes)
            assert [site.outcome_of(door.touch).kind for _ in range(4)] == ["granted"] * 4
            until(lambda: len(site.glass.passes) == 1 + 4 + extra)
            assert (site.glass.passes[-1][0] > 140, door.scanner_status().band.top > 140) == (skips, skips)
