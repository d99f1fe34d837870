from enrollment.access import groups, lockdown
from enrollment.log import attendance
from enrollment.people import people
from tests.support import faults
from tests.support.harness import ACTOR, until

PIN = "482913"


def sequels(site, decision, count):
    def logged():
        return [event.kind for event in site.events() if event.attempt == decision.attempt]

    until(lambda: len(logged()) >= count)
    return logged()


def test_a_door_with_a_direction_punches_whoever_it_lets_through(site):
    site.configure(door={"direction": "in"})
    site.add_with_pin("1", PIN)
    with site.in_process() as door:
        assert sequels(site, door.submit_pin("1", PIN), 3) == ["granted", "relay_confirmed", "punched_in"]
        door.open_once("staff", "A parcel")
        with faults.relay_unplugged(site):
            assert not door.submit_pin("1", PIN).opened
    assert len(site.events("punched_in")) == 1
    assert [it.id for it in attendance.present(site.store, site.settings.site.longest_shift)] == ["1"]


def test_a_station_without_a_relay_records_and_lets_anyone_on_the_roster_punch_out(site):
    site.sections["relay"] = {"driver": "none"}
    site.configure(door={"direction": "in"})
    ada = site.add_with_pin("1", PIN, name="Ada")
    with site.in_process() as door:
        decision = door.submit_pin("1", PIN)
        assert sequels(site, decision, 2) == ["granted", "punched_in"]
        shown = until(lambda: (it := door.screen()).decision and it)
        assert (shown.state, shown.name) == ("recorded", "Ada")
        assert "no relay" in site.cli("open", "--reason", "A parcel").stderr

        groups.save_schedule(site.store, ACTOR, "Never", "Hol 08:00-09:00")
        groups.save_group(site.store, ACTOR, groups.Group("Everyone", schedule="Never"))
        lockdown.switch(site.store, ACTOR, True)
        until(lambda: door.health().lockdown)
        assert not door.submit_pin("1", PIN).recorded
        site.configure(door={"direction": "out"})
        door.reload(site.settings)
        until(lambda: door.screen().pin_works)
        assert sequels(site, door.submit_pin("1", PIN), 2) == ["granted", "punched_out"]
        people.suspend(site.store, ACTOR, ada.key)
        assert not door.submit_pin("1", PIN).recorded
    assert len(site.events("granted")) == 2
    assert not attendance.present(site.store, site.settings.site.longest_shift)
