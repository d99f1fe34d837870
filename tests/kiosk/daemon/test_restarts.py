"""Starting, stopping, and being killed."""

import os
import random
import signal
import time

from PIL import Image

from enrollment.biometrics import model
from enrollment.log import audit
from enrollment.people import people
from kiosk.recognition.recognizer import Recognizer
from kiosk.recognition.refit import refit
from tests.support import faults
from tests.support.forked import forked
from tests.support.harness import Site, hand, until


def test_fifty_starts_stops_and_reconnects_send_no_unlock(tmp_path):
    """With a member's scan lying in the folder at every start."""
    with Site(tmp_path / "lcus", board="lcus") as one, Site(tmp_path / "modbus") as other:
        for site in (one, other):
            site.enroll(1)
            refit(site.store)  # or each slow start would bring a refit, and slow the next
            site.place(hand(1, 5))
        for turn in range(25):
            how = (signal.SIGTERM, signal.SIGINT, signal.SIGKILL)[turn % 3]
            with forked(one, "run") as first, forked(other, "run") as second:
                replug_then_signal(one, first, how)
                replug_then_signal(other, second, how)
                for daemon in (first, second):
                    daemon.join(90)
                    assert daemon.exitcode == (-how if how == signal.SIGKILL else 0)
        assert [(site.twin.pulses, site.outcomes()) for site in (one, other)] == [([], [])] * 2


def replug_then_signal(site, daemon, how):
    site.wait_until_ready()
    with faults.relay_unplugged(site):
        heard = len(site.twin.frames)
    until(lambda: len(site.twin.frames) > heard)
    assert site.twin.frames[heard] == site.twin.frames[0]  # lock comes first
    os.kill(daemon.pid, how)


def test_killing_enrolment_and_refitting_loses_nothing_that_was_confirmed(tmp_path):
    moments = random.Random(0)
    with Site(tmp_path) as site:
        site.output.touch()
        for person in range(1, 9):
            files = [tmp_path / f"{number}.bmp" for number in (0, 1)]
            for number, file in enumerate(files):
                Image.fromarray(hand(person, number)).save(file, dpi=(45, 45))
            with forked(site, "enroll", person, "--consent", *files) as process:
                started = time.monotonic()
                if person == 1:
                    process.join()
                    whole = time.monotonic() - started
                elif person % 2:  # while it refits
                    until(lambda person=person: f"{person}: enrolled" in site.output.read_text())
                else:
                    process.join(moments.uniform(0.3, 1) * whole)
            stored = {it.id: it.hands for it in people.search(site.store)}
            assert {line.partition(":")[0] for line in site.output.read_text().splitlines()} <= set(stored)
            assert all(hands == {"right": 2} for hands in stored.values())
            assert len(Recognizer.load(site.store, site.settings.matching).gallery) == 2 * len(stored)
        assert site.cli("calibrate").exit_code == 0  # no dead process keeps the lease
        assert len(model.load(site.store).fitted_on) == len(stored)
        assert not audit.verify(site.store).problems
