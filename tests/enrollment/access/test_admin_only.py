from datetime import date

import pytest

from enrollment.access import groups
from enrollment.access.groups import Group
from enrollment.biometrics import hands
from enrollment.errors import Refused
from enrollment.people import people, pins, visitors
from enrollment.people.actor import Actor, Forbidden, Role
from kiosk.workflows import importing
from tests.support.sites import ACTOR, NOTICE, ZONE, import_file, kinds, local, new_scans, review

CLERK = Actor("clerk", Role.STAFF)

pytestmark = pytest.mark.parametrize("backend", ["sqlite"])


@pytest.fixture
def member(store):
    groups.save_schedule(store, CLERK, "Days", "Mon-Fri 08:00-18:00")
    groups.save_group(store, CLERK, Group("Lobby", ("lobby",)))
    with pytest.raises(Forbidden):
        groups.save_group(store, CLERK, Group("IT", admin_only=True))
    groups.save_group(store, ACTOR, Group("IT", ("server room",), "Days", admin_only=True))
    dates = {"valid_from": local("2030-01-01"), "valid_until": local("2031-01-01")}
    key = people.add(store, ACTOR, "1", groups=["IT"], **dates).key
    people.set_pin(store, ACTOR, key, "482913")
    return key


def test_staff_have_no_way_round_an_admin_only_group(store, member):
    other = people.add(store, CLERK, "2", groups=["Lobby"]).key
    people.suspend(store, CLERK, member)
    before = kinds(store)
    for attempt in (
        lambda: people.add(store, CLERK, "3", groups=["it"]),
        lambda: visitors.add(store, CLERK, "Courier", ZONE, groups=["IT"]),
        lambda: people.edit(store, CLERK, other, groups=["IT"]),
        lambda: people.edit(store, CLERK, member, valid_until=None),
        lambda: people.edit(store, CLERK, member, valid_from=local("2029-01-01")),
        lambda: people.edit(store, CLERK, member, card=7),
        lambda: people.resume(store, CLERK, member),
        lambda: people.set_pin(store, CLERK, member, "730518"),
        lambda: pins.set_duress(store, CLERK, member, "730518"),
        lambda: hands.enroll(store, CLERK, "1", "left", new_scans(), consent=NOTICE),
        lambda: importing.apply(store, CLERK, review(store, "ID,Groups\n2,IT", actor=CLERK)),
        lambda: groups.save_group(store, CLERK, Group("IT", ("server room",))),
        lambda: groups.save_group(store, CLERK, Group("Lobby", None)),
        lambda: groups.save_schedule(store, CLERK, "Days", "Mon-Sun 00:00-24:00"),
        lambda: groups.remove_holiday(store, CLERK, date(2030, 1, 1)),
    ):
        with pytest.raises(Refused, match="Only an admin"):
            attempt()
    assert kinds(store) == before


def test_staff_may_still_take_access_away(store, member):
    people.edit(store, CLERK, member, name="Ada", valid_until=local("2030-06-01"), groups=["IT", "Lobby"])
    people.set_pin(store, CLERK, member, None)
    people.suspend(store, CLERK, member)
    assert people.edit(store, CLERK, member, groups=["Lobby"]).groups == ("Lobby",)


def test_staff_cannot_teach_an_admins_nightly_import_to_grant_it(store, member):
    people.add(store, CLERK, "2", groups=["Lobby"])
    harmless = review(store, "ID,Floor\n2,Lobby", ("column", "Floor", "groups"), actor=CLERK)
    importing.apply(store, CLERK, harmless)
    import_file(store, "ID,Floor\n2,IT")
    assert people.by_id(store, "2").groups == ("Lobby",)
