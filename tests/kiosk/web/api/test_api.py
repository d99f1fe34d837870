"""The API as a membership system would use it."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from enrollment.access import groups
from enrollment.access.groups import Group
from enrollment.log import events
from enrollment.log.chain import LogEntry
from enrollment.people import people
from enrollment.privacy import holds
from tests.support.client import HOSTILE
from tests.support.harness import ACTOR, until


def error(answer):
    return answer.status_code, answer.json()["error"]


def test_a_token_is_told_once_named_in_the_log_and_revoked_at_once(site, caller):
    made = site.cli("tokens", "add", "Gym", "--role", "staff")
    token = made.stdout.removesuffix("\n")
    assert re.fullmatch(r"hk_\w+", token) and site.cli("tokens", "add", "gym", "--role", "admin").exit_code
    gym = caller(token)
    gym.put("/people/1", json={}).raise_for_status()
    assert site.events("person_added")[-1].actor == "token:gym"
    assert re.search(r"gym +staff +\d.* \d{4}-", site.cli("tokens", "list").stdout)
    assert not any(token[3:].encode() in file.read_bytes() for file in site.folder.glob("kiosk.db*"))

    assert site.cli("tokens", "revoke", "gym").exit_code == 0
    assert error(gym.get("/people/1")) == (401, "unauthorized")
    assert [event.note for event in site.events("token_added", "token_revoked")][-2:] == ["gym", "gym"]


def test_every_call_needs_a_token_and_every_change_a_role(site, caller, by_role):
    nobody = caller(None)
    paths = nobody.get("/openapi.json").json()["paths"]
    calls = [(method, re.sub("{.*}", "1", path)) for path in paths for method in paths[path]]
    by_role["viewer"].get("/people")
    before = site.events()
    for method, path in calls:
        assert error(nobody.request(method, path)) == (401, "unauthorized"), path
        assert (by_role["viewer"].request(method, path).status_code == 403) == (method != "get"), path
    assert len(calls) > 10 and site.events() == before
    assert error(by_role["admin"].get("/people", headers={"Origin": "http://127.0.0.1:1"})) == (
        403,
        "forbidden",
    )


def test_a_caller_that_floods_is_slowed_and_no_other(site, caller, api):
    wrong = caller("hk_mistyped")
    refusal = until(lambda: (answer := wrong.get("/people")).status_code != 401 and answer)
    assert error(refusal) == (429, "throttled") and int(refusal.headers["retry-after"]) > 0
    assert api.get("/people").status_code == 200


def test_putting_a_person_is_idempotent_and_spares_what_it_leaves_out(site, api):
    address, sent = "/people/a%2Fö 1", {"name": HOSTILE, "valid_until": "2040-01-31", "card": 2**60}
    added = api.put(address, json=sent)
    assert added.status_code == 201 and added.json()["id"] == "a/ö 1"
    assert (added.json()["valid_until"], added.json()["card"]) == ("2040-01-31T23:00:00Z", str(2**60))
    before = site.events()
    for again in (sent, {}, added.json()):
        answer = api.put(address, json=again)
        assert (answer.status_code, answer.json()) == (200, added.json())
    assert site.events() == before
    assert api.put(address, json={"card": None}).json() == added.json() | {"card": None}
    assert [api.put("/people/2", json={"groups": []}).json()["groups"] for _ in range(2)] == [[], []]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"json": {"valid_to": "2020-01-01"}}, "valid_to"),
        ({"json": {"valid_until": "01/02/2030"}}, "ambiguous"),
        ({"json": {"suspended": "no"}}, "suspended"),
        ({"json": {"groups": ["Nope"]}}, "no group 'Nope'"),
        ({"json": {"id": "another"}}, "not the one in the address"),
        ({"data": {"name": "Ann"}}, "Content-Type"),
    ],
)
def test_a_mistake_is_named_and_adds_nobody(api, sent, cause):
    answer = api.put("/people/mistake", **sent)
    assert answer.status_code == 400 and cause in answer.json()["message"]
    assert error(api.get("/people/mistake")) == (404, "not_found")


def test_a_wrong_address_is_answered_in_json(api):
    assert {error(api.get(path)) for path in ("/nothing", "/people/a%0Ab")} == {(404, "not_found")}


def test_a_program_lifts_its_own_suspension_but_not_a_humans(site, api):
    for suspended in (True, False):
        assert api.put("/people/3", json={"suspended": suspended}).json()["suspended"] is suspended
    people.suspend(site.store, ACTOR, people.by_id(site.store, "3").key)
    api.put("/people/3", json={"suspended": True})
    assert error(api.put("/people/3", json={"suspended": False, "name": "New"})) == (409, "unconfirmed")
    assert api.get("/people/3").json()["name"] == ""
    assert not api.put("/people/3?confirm=true", json={"suspended": False}).json()["suspended"]


def test_a_put_whose_last_part_is_forbidden_changes_nothing(site, api, admin):
    groups.save_group(site.store, ACTOR, Group("Vault", ("vault",), admin_only=True))
    admin.put("/people/keeper", json={"groups": ["Vault"], "suspended": True}).raise_for_status()
    answer = api.put("/people/keeper?confirm=true", json={"name": "New", "suspended": False})
    assert error(answer) == (403, "forbidden")
    assert api.get("/people/keeper").json()["name"] == ""
    admin.delete("/people/keeper").raise_for_status()
    groups.delete_group(site.store, ACTOR, "Vault")


def test_an_id_is_not_handed_to_another_name_unasked(site, api):
    site.add_with_pin("6", "482913", name="Ann Lee")
    assert error(api.put("/people/6", json={"name": "Bob Stone"})) == (409, "unconfirmed")
    assert api.put("/people/6", json={"name": "Ann Stone"}).json()["name"] == "Ann Stone"


def test_pins_visitors_and_groups_decide_at_the_door(site, api):
    assert api.put("/groups/Lab", json={"schedule": None}).status_code == 400  # no door by default
    assert "'lab'" in api.put("/groups/Lab", json={"doors": ["lab"], "schedule": None}).json()["warning"]
    visit = api.post("/visitors", json={"name": "Guest", "groups": ["lab"]}).json()
    id = visit["person"]["id"]
    assert visit["person"]["valid_until"] and not site.door.submit_pin(id, visit["pin"]).opened
    api.put("/groups/lab", json={"doors": ["lab", "main"], "schedule": None})
    assert site.door.submit_pin(id, visit["pin"]).opened
    assert error(api.put(f"/people/{id}", json={"valid_until": None})) == (409, "unconfirmed")

    assert "too easy" in api.put(f"/pins/{id}", json={"pin": "123456"}).json()["message"]
    chosen = api.put(f"/pins/{id}", json={"pin": "482913"}).json()
    assert chosen["pin"] is None and chosen["can_enter"] and site.door.submit_pin(id, "482913").opened
    assert api.delete(f"/pins/{id}").status_code == 204 and not site.door.submit_pin(id, "482913").opened

    assert error(api.delete("/groups/Lab")) == (400, "refused")
    api.put(f"/people/{id}", json={"groups": []})
    assert api.delete("/groups/Lab").status_code == 204
    assert [group["name"] for group in api.get("/groups").json()["groups"]] == ["Everyone"]


def test_an_admin_only_group_is_closed_to_a_staff_token(site, api, admin):
    groups.save_group(site.store, ACTOR, Group("Vault", ("main",), admin_only=True))
    assert error(api.put("/people/4", json={"groups": ["Vault"]})) == (403, "forbidden")
    assert admin.put("/groups/Vault", json={"doors": [], "schedule": None}).json()["admin_only"]
    admin.delete("/groups/Vault").raise_for_status()


def test_a_hand_never_leaves_and_only_an_admin_erases_it(site, api, admin):
    person = site.enroll(5)
    fetched = api.get("/people/5")
    assert fetched.json()["hands"] == ["right"] and len(fetched.content) < 400
    now = datetime.now(UTC)
    holds.place(site.store, ACTOR, "Theft", now - timedelta(days=2), now - timedelta(days=1), person.key)
    assert error(api.delete("/people/5?confirm=true")) == (403, "forbidden")
    assert error(admin.delete("/people/5")) == (409, "unconfirmed")
    assert admin.delete("/people/5?confirm=true").json()["mentions"] == []
    assert error(admin.delete("/people/5")) == (404, "not_found")


def test_pages_of_people_skip_nobody_when_one_leaves(site, api, admin):
    for id in ("p1", "P2", "p3", "p4"):
        api.put(f"/people/{id}", json={})
    first = api.get("/people", params={"after": "p", "limit": 2}).json()
    admin.delete("/people/P2")
    second = api.get("/people", params={"after": first["next"], "limit": 2}).json()
    assert [person["id"] for person in first["people"] + second["people"]] == ["p1", "P2", "p3", "p4"]
    assert second["next"] is None


def test_the_cursor_gives_each_event_once_even_a_late_one(site, api):
    def read_on(cursor):
        while (page := api.get("/events", params={"after": cursor, "limit": 7}).json())["events"]:
            seen.extend(event["id"] for event in page["events"])
            cursor = page["next"]
        return page["next"]

    seen = []
    cursor = read_on("0")
    with site.store.writing() as tx:
        tx.entries.append(LogEntry(tx.now - timedelta(hours=3), "no_match"))
    logged = sorted(event.id for event in events.stream(site.store))
    read_on(cursor)
    assert seen[: len(logged)] == logged

    for of_another_log in (f"{seen[0]}-00000000", "9999999"):
        assert error(api.get("/events", params={"after": of_another_log})) == (409, "conflict")
