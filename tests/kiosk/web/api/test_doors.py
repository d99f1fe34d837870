"""Doors, alarms and attendance through the API."""

from datetime import UTC, datetime, timedelta

from enrollment.log import events
from enrollment.log.catalogue import Kind
from enrollment.log.chain import LogEntry
from enrollment.people import people
from tests.support.harness import ACTOR, until


def test_an_alarm_is_acknowledged_as_it_was_fetched(site, api):
    events.record(site.store, Kind.DOOR_FORCED)
    [alarm] = api.get("/alarms").json()["alarms"]
    assert (alarm["kind"], alarm["event"]["door"]) == ("door_forced", "main")
    events.record(site.store, Kind.DOOR_FORCED)
    address = f"/alarms/{alarm['number']}/ack"
    assert api.post(address, params={"times": alarm["times"]}).status_code == 409
    assert api.post(address).json()["acknowledged_by"] == "token:staff"
    assert api.get("/alarms").json() == {"alarms": []}


def test_hours_come_a_page_at_a_time(site, api):
    keys = [people.add(site.store, ACTOR, id, name=id).key for id in ("Ann", "Bob")]
    with site.store.writing() as tx:
        for key in keys:
            tx.entries.append(LogEntry(datetime(2020, 3, 28, 21, tzinfo=UTC), Kind.PUNCHED_IN, person=key))
        tx.entries.append(
            LogEntry(datetime(2020, 3, 29, 4, 30, tzinfo=UTC), Kind.PUNCHED_OUT, person=keys[0])
        )
        tx.entries.append(LogEntry(tx.now, Kind.PUNCHED_IN, person=keys[1]))
    asked = {"since": "2020-03-01", "until": "2020-03-31", "limit": 1}
    first = api.get("/attendance", params=asked).json()
    second = api.get("/attendance", params=asked | {"after": first["next"]}).json()
    [ann], [bob] = first["people"], second["people"]
    assert (ann["hours"], ann["days"][0]["day"], ann["days"][0]["hours"]) == (7.5, "2020-03-28", 7.5)
    assert (bob["days"][0]["hours"], bob["days"][0]["marks"], second["next"]) == (None, ["missing_out"], None)
    assert [person["id"] for person in api.get("/attendance/now").json()["people"]] == ["Bob"]


def test_a_door_obeys_a_token_but_not_in_a_lockdown(site, api):
    [door] = until(lambda: api.get("/doors").json()["doors"])
    address, why = f"/doors/{door['name']}", {"reason": "A parcel"}
    assert api.put("/lockdown", json={"on": True}).json() == api.get("/lockdown").json() == {"on": True}
    assert api.post(f"{address}/open", json=why).json()["error"] == "not_done"
    api.put("/lockdown", json={"on": False})
    assert api.post("/doors/elsewhere/open", json=why).status_code == 404 and not site.twin.pulses

    assert until(lambda: api.post(f"{address}/open", json=why).json().get("confirmed"))
    [grant] = site.events("granted")
    assert (grant.actor, grant.note, len(site.twin.pulses)) == ("token:staff", "A parcel", 1)

    end = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    api.put(f"{address}/unlock", json=why | {"until": end}).raise_for_status()
    until(lambda: api.get("/doors").json()["doors"][0]["report"]["unlocked_until"])
    assert api.delete(f"{address}/unlock").status_code == 204
    until(lambda: not site.door.health().unlocked)
