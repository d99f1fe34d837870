from datetime import timedelta

import pytest

from enrollment.access import access, clock, groups
from enrollment.log import events
from enrollment.log.catalogue import Outcome, Reason
from enrollment.people import people
from kiosk.door.policy import refusal
from tests.support.sites import ACTOR, ZONE, jump


def verdict(store, person):
    return refusal(access.read(store, person.key), store.door, ZONE)


def test_setting_the_clock_back_revives_nobody_who_expired_while_the_site_was_off(store):
    leaver = people.add(store, ACTOR, "1", valid_until=store.now() + timedelta(hours=24))
    regular = people.add(store, ACTOR, "2")
    jump(store, hours=60)
    clock.tick(store, 60)
    assert verdict(store, leaver) is Reason.EXPIRED
    events.record(store, Outcome.REFUSED, person=leaver.key)
    jump(store, hours=-60)
    events.record(store, Outcome.REFUSED, person=leaver.key)
    clock.tick(store, 60)
    assert (verdict(store, leaver), verdict(store, regular)) == (Reason.CLOCK_WRONG, None)
    assert "it was already" in clock.check(store).problem

    clock.confirm(store, ACTOR)  # it was the later time that was wrong
    assert (verdict(store, leaver), clock.check(store).problem) == (None, None)


@pytest.mark.parametrize("backend", ["sqlite"])
def test_another_doors_clock_ends_validity_but_shuts_out_nobody_else(site, store):
    groups.save_schedule(store, ACTOR, "Always", "Mon-Sun 00:00-24:00")
    groups.save_group(store, ACTOR, groups.Group("Shift", schedule="Always"))
    leaver, stayer = (
        people.add(store, ACTOR, str(days), groups=["Shift"], valid_until=store.now() + timedelta(days))
        for days in (1, 30)
    )
    with site.open("side") as side:
        jump(side, hours=60)
        events.record(side, Outcome.REFUSED, person=leaver.key)
    assert (verdict(store, leaver), verdict(store, stayer)) == (Reason.EXPIRED, None)
    assert "another door" in clock.check(store).problem
