import random
from datetime import date, timedelta

import pytest

from enrollment.access import access, groups, history
from enrollment.access.groups import Group
from enrollment.access.history import Span
from enrollment.errors import Refused
from enrollment.log import audit, events
from enrollment.people import people
from enrollment.privacy import erasure, retention
from kiosk.door.policy import refusal
from tests.support.sites import ACTOR, ZONE, import_file, jump, live_through, local, tamper

MARCH = local("2030-03-01"), local("2030-04-01")


def on(store, text):
    store.now = lambda: local(text)
    return store


def could_enter(store, since, until, door="Server room"):
    answer = history.who_could_enter(store, door, since, until, ZONE)
    return {holder.id: holder.spans for holder in answer.holders}


def test_who_could_enter_the_server_room_in_march(store):
    groups.save_schedule(on(store, "2030-01-01"), ACTOR, "Days", "Mon-Fri 08:00-18:00")
    groups.save_group(store, ACTOR, Group("IT", ("server room",)))
    groups.save_group(store, ACTOR, Group("Cleaners", ("lobby",), "Days"))
    keys = {
        id: people.add(store, ACTOR, id, groups=[group]).key
        for id, group in [("all", "IT"), ("moved", "IT"), ("left", "IT"), ("gone", "IT"), ("mop", "Cleaners")]
    }
    late = people.add(store, ACTOR, "late")
    people.edit(on(store, "2030-02-10"), ACTOR, keys["left"], valid_until=local("2030-02-20"))
    people.edit(on(store, "2030-03-05"), ACTOR, keys["all"], name="Renamed")
    people.edit(on(store, "2030-03-10"), ACTOR, keys["moved"], groups=["Cleaners"])
    events.record(store.at("Server room"), "granted", person=keys["all"])
    people.suspend(on(store, "2030-03-12"), ACTOR, keys["gone"])
    groups.save_group(on(store, "2030-03-20"), ACTOR, Group("Cleaners", None, "Days"))
    people.edit(on(store, "2030-04-02"), ACTOR, late.key, groups=["IT"])
    people.edit(store, ACTOR, keys["left"], valid_until=None)
    erasure.erase(store, ACTOR, keys["gone"])
    groups.save_schedule(store, ACTOR, "Days", "Sun 08:00-09:00")
    groups.save_group(store, ACTOR, Group("IT", ("lobby",)))

    cleaning = Span(local("2030-03-20"), MARCH[1], "Cleaners", "Mon-Fri 08:00-18:00")
    assert could_enter(store, *MARCH) == {
        "all": (Span(*MARCH, "IT", None),),
        "moved": (Span(MARCH[0], local("2030-03-10"), "IT", None), cleaning),
        "mop": (cleaning,),
        events.pseudonym(keys["gone"]): (Span(MARCH[0], local("2030-03-12"), "IT", None),),
    }
    assert list(could_enter(store, local("2030-03-23"), local("2030-03-25"))) == ["all"]  # a weekend
    answer = history.who_could_enter(store, "server room", *MARCH, ZONE)
    assert ({it.id: it.entries for it in answer.holders if it.entries}, answer.unsure_before) == (
        {"all": 1},
        None,
    )
    with pytest.raises(Refused, match="in the past"):
        could_enter(store, local("2031-01-01"), None)


def test_the_pages_joined_together_are_the_whole_answer(store, monkeypatch):
    def holders(**part):
        return history.who_could_enter(store, "lab", *MARCH, ZONE, **part).holders

    groups.save_group(on(store, "2030-01-01"), ACTOR, Group("Lab", ("lab",)))
    names = dict(zip("aBcdefghi", ["Bo", "bo", "Zoë", "", "Émile", "Al", "Di", "Cy", "Ed"], strict=True))
    keys = {id: people.add(store, ACTOR, id, name=name, groups=["Lab"]).key for id, name in names.items()}
    people.suspend(store, ACTOR, keys["f"])
    people.edit(on(store, "2030-03-10"), ACTOR, keys["g"], groups=[])
    for id in "aacch":
        events.record(store.at("lab"), "granted", person=keys[id])
    for id in "hi":
        erasure.erase(store, ACTOR, keys[id])
    people.add(on(store, "2030-04-02"), ACTOR, "late", name="Bea", groups=["Lab"])

    whole = holders()
    assert [it.id for it in whole] == [*"dBagec", *sorted(events.pseudonym(keys[id]) for id in "hi")]
    assert {it.key: it.entries for it in whole if it.entries} == {keys["a"]: 2, keys["c"]: 2, keys["h"]: 1}
    monkeypatch.setattr(history, "BATCH", 2)
    assert holders() == whole
    for size in (1, 3, 8):
        pages = [holders(offset=first, limit=size) for first in range(0, 10, size)]
        assert pages == [whole[first : first + size] for first in range(0, 10, size)]


@pytest.mark.parametrize("backend", ["sqlite"])
def test_the_log_shows_old_and_new_values_and_signs_them(store):
    groups.save_group(store, ACTOR, Group("Lab", ("lab",)))
    groups.save_group(store, ACTOR, Group("Lab", ("lab", "vault"), admin_only=True))
    key = people.add(store, ACTOR, "1", groups=["Lab"]).key
    people.edit(store, ACTOR, key, name="Ada", groups=[], valid_until=local("2031-01-01"))
    assert [event.explain(ZONE) for event in events.stream(store, oldest_first=True)] == [
        "group saved: Lab; doors: lab; schedule: any hour",
        "group saved: Lab; doors: lab → lab, vault; admin only: no → yes",
        "groups: Lab",
        "name; groups: Lab → none; valid until: no end → 2030-12-31",
    ]
    assert not audit.verify(store).problems
    tamper(store, "UPDATE events SET change = replace(change, 'vault', 'lobby')")
    assert audit.verify(store).problems


@pytest.mark.parametrize("backend", ["sqlite"])
def test_an_answer_says_where_the_log_cannot_tell(store):
    def unsure_before():
        return history.who_could_enter(store, "main", start, None, ZONE).unsure_before

    start = store.now()
    person = people.add(store, ACTOR, "1")
    live_through(store, days=1)
    assert unsure_before() is None
    events.record(store, "person_edited", person=person.key)  # as the first release logged it
    edited = store.now()
    live_through(store, days=30)
    assert unsure_before() == edited
    assert retention.run(store, retention.Policy(event_days=10)).events
    assert unsure_before() == store.now().replace(microsecond=0) - timedelta(days=10)


@pytest.mark.parametrize("backend", ["sqlite"])
def test_the_past_is_told_as_the_door_decided_it(store):
    dice, hour = random.Random(1), timedelta(hours=1)
    groups.save_schedule(on(store, "2030-03-20"), ACTOR, "S", "Mon-Fri 08:00-18:00")
    for name in "GH":
        groups.save_group(store, ACTOR, Group(name))

    def anyone():
        return dice.choice(people.search(store)).key

    def day():
        return dice.choice([None, store.now() + dice.randint(1, 60) * hour])

    def hire():
        import_file(store, f"ID,Groups\n{dice.randint(1, 9)},{dice.choice('GH')}")

    changes = [
        hire,
        lambda: people.edit(store, ACTOR, anyone(), groups=dice.sample("GH", dice.randint(0, 2))),
        lambda: people.edit(store, ACTOR, anyone(), valid_from=None, valid_until=day()),
        lambda: people.edit(store, ACTOR, anyone(), valid_from=day(), valid_until=None),
        lambda: dice.choice([people.suspend, people.resume, people.resume])(store, ACTOR, anyone()),
        lambda: groups.save_schedule(
            store, ACTOR, "S", dice.choice(["Mon-Sun 22:00-14:00", "Mon-Fri 8:00-18:00"])
        ),
        lambda: groups.add_holiday(store, ACTOR, date(2030, 3, 22) + timedelta(days=len(decided) // 5)),
        lambda: groups.save_group(
            store,
            ACTOR,
            Group(dice.choice("GH"), dice.choice([None, ("a",), ("b",)]), dice.choice([None, "S"])),
        ),
    ]
    hire()
    decided = {}
    for _ in range(60):
        jump(store, hours=4)
        dice.choice(changes)()
        jump(store, minutes=30)
        everyone = people.search(store)
        decided[store.now()] = {
            it.id for it in everyone if not refusal(access.read(store, it.key), "a", ZONE)
        }
    jump(store, days=1)
    assert {when: set(could_enter(store, when, when + hour / 60, "a")) for when in decided} == decided
    assert len({frozenset(admitted) for admitted in decided.values()}) > 5
