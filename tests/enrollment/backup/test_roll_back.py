import itertools
import random
from datetime import date, timedelta

import pytest

from enrollment.access import access, groups, lockdown
from enrollment.access.groups import Group
from enrollment.backup import backup
from enrollment.backup.restore import restore
from enrollment.backup.roll_back import RolledBack
from enrollment.biometrics import hands, model
from enrollment.errors import Refused
from enrollment.log import audit, events
from enrollment.people import people, staff
from enrollment.privacy import erasure, holds, retention
from kiosk.door.policy import refusal
from tests.support.sites import ACTOR, ZONE, enroll, ids, kinds, local, site_bytes

PIN, PASSWORD = "482913", "correct horse"


@pytest.fixture
def back_up(site, store, tmp_path):
    """Returns the function that restores that backup over the site. `store` stays open, as a door's would."""
    numbers = itertools.count()

    def back_up():
        file = tmp_path / f"{next(numbers)}.backup"
        backup.write(store, ACTOR, file)
        return lambda replace=True, **how: restore(
            site.url, site.key_file, file, ACTOR, replace=replace, **how
        )

    return back_up


def test_two_restores_bring_back_neither_a_removed_pin_nor_a_leaver(store, back_up):
    first = back_up()
    leaver, withdrew, erased = (enroll(store, id) for id in "123")
    people.set_pin(store, ACTOR, leaver.key, PIN)
    people.edit(store, ACTOR, leaver.key, card=7)
    lockdown.switch(store, ACTOR, True)
    second = back_up()
    lockdown.switch(store, ACTOR, False)
    people.set_pin(store, ACTOR, leaver.key, None)
    people.edit(store, ACTOR, leaver.key, valid_until=local("2026-01-01"))
    erasure.destroy_hands(store, ACTOR, withdrew.key)
    erasure.erase(store, ACTOR, erased.key)

    assert first().rolled_back.dropped == ("1", "2")
    loaded = hands.revision(store)
    assert second().rolled_back.returned == ("1", "2")
    back = [(it.id, it.suspended, it.has_pin, it.card, dict(it.hands)) for it in people.search(store)]
    assert back == [("1", True, False, None, {"left": 2}), ("2", True, False, None, {})]
    assert [template.person for template in hands.templates(store)] == [leaver.key] * 2
    assert leaver.key in hands.changes(store, loaded).people
    assert not lockdown.is_on(store)
    assert not audit.verify(store).problems


def test_what_was_withdrawn_stays_withdrawn(site, store, back_up):
    kept, suspended, erased, withdrew = (enroll(store, id, name=f"Mx {id}son") for id in "abcd")
    model.save(store, b"basis", [erased.key], hands.revision(store))
    people.set_pin(store, ACTOR, kept.key, PIN)
    for login in ("boss", "dismissed"):
        staff.add(store, ACTOR, login, PASSWORD)
    roll_back = back_up()
    people.set_pin(store, ACTOR, kept.key, "730518")
    people.suspend(store, ACTOR, suspended.key)
    erasure.erase(store, ACTOR, erased.key)
    erasure.destroy_hands(store, ACTOR, withdrew.key)
    staff.remove(store, ACTOR, "dismissed")
    groups.add_holiday(store, ACTOR, date(2090, 1, 1))
    lockdown.switch(store, ACTOR, True)
    before, history = people.search(store), kinds(store)

    with pytest.raises(Refused, match="--replace"):
        roll_back(replace=False)
    assert roll_back().rolled_back == RolledBack((), (), (), (), backup_is_later=False)
    assert people.search(store) == before
    assert (model.load(store), lockdown.is_on(store), len(staff.everyone(store))) == (None, True, 1)
    assert list(groups.holidays(store)) == [date(2090, 1, 1)]
    assert kinds(store) == [*history, "restored"]
    assert b"Mx cson" not in site_bytes(site.key_file.parent)


def test_what_was_given_since_is_taken_back(store, back_up, empty_site, tmp_path):
    groups.save_schedule(store, ACTOR, "Days", "Mon-Fri 08:00-18:00")
    groups.save_group(store, ACTOR, Group("Lab", ("lab",), "Days"))
    promoted = people.add(store, ACTOR, "1", name="Ada", groups=["Lab"])
    extended = people.add(store, ACTOR, "2", groups=["Lab"], valid_until=local("2026-01-01"))
    enroll(store, "2")
    saved = people.search(store), groups.groups(store), groups.schedules(store)
    roll_back = back_up()
    groups.save_schedule(store, ACTOR, "Days", "Mon-Sun 00:00-24:00")
    groups.save_group(store, ACTOR, Group("Lab", ("lab", "vault")))
    people.edit(store, ACTOR, extended.key, id="3", valid_until=None)
    people.edit(store, ACTOR, promoted.key, id="2", name="Eve", groups=["Everyone"])
    people.add(store, ACTOR, "1")

    done = roll_back(backups=tmp_path / "backups")
    assert done.rolled_back == RolledBack(("1",), ("1", "2"), (), ("Days", "Lab"), backup_is_later=False)
    assert (people.search(store), groups.groups(store), groups.schedules(store)) == saved
    assert retention.run(store, retention.Policy()).hands == 0  # the old end date starts its grace anew

    elsewhere = empty_site("sqlite")
    restore(elsewhere.url, store.key_file, done.undo, ACTOR)
    elsewhere.key_file.write_bytes(store.key_file.read_bytes())
    with elsewhere.open() as undone:
        assert (ids(undone), people.by_id(undone, "2").name) == (["1", "2", "3"], "Eve")


def test_whoever_is_dropped_is_named_nowhere(site, store, back_up):
    roll_back = back_up()
    dropped = enroll(store, "77", name="Zoë Quennell")
    holds.place(store, ACTOR, "Quennell took it", local("2030-01-01"), local("2030-01-02"), dropped.key)
    events.record(store, "granted", note="Let Zoë Quennell in")
    roll_back()
    typed = [event.note for event in events.stream(store)] + [hold.reason for hold in holds.active(store)]
    assert "took it" in typed[-1] and "Quennell" not in str(typed)
    assert b"Quennell" not in site_bytes(site.key_file.parent)


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_later_backup_gives_nothing_either_and_says_how_to_have_it(store, empty_site, tmp_path):
    backup.write(store, ACTOR, tmp_path / "earlier")
    person = enroll(store, "1")
    backup.write(store, ACTOR, tmp_path / "later")
    clean = empty_site("sqlite")
    clean.key_file.write_bytes(store.key_file.read_bytes())
    restore(clean.url, clean.key_file, tmp_path / "earlier", ACTOR)
    done = restore(clean.url, clean.key_file, tmp_path / "later", ACTOR, replace=True).rolled_back
    assert (done.returned, done.backup_is_later) == (("1",), True)
    with clean.open() as restored:
        assert enroll(restored, "2").hands == people.get(restored, person.key).hands == {"left": 2}


@pytest.mark.parametrize("backend", ["sqlite"])
def test_no_order_of_changes_and_restores_opens_a_door_that_was_shut(store, back_up):
    dice = random.Random(0)
    days = [None, *(local(f"2090-01-{day:02}") for day in (3, 6))]
    moments = [local("2090-01-02 07:00") + timedelta(hours=31 * step) for step in range(5)]
    now = store.now

    def openings():
        found = set()
        for person, moment in itertools.product(people.search(store), moments):
            store.now = lambda moment=moment: moment
            rules = access.read(store, person.key)
            found |= {(person.key, door, moment) for door in "ab" if not refusal(rules, door, ZONE)}
        store.now = now
        return found

    def shuffle():
        for name in "ST":
            hours = dice.choice(["Mon-Sun 00:00-24:00", "Mon-Fri 06:00-22:00", "Mon-Wed 12:00-23:00"])
            groups.save_schedule(store, ACTOR, name, hours)
        for name in "GH":
            doors, schedule = dice.choice([None, ("a",), ("b",), ("a", "b")]), dice.choice([None, "S", "T"])
            groups.save_group(store, ACTOR, Group(name, doors, schedule))
        people.add(store, ACTOR, str(dice.random()))
        for person in people.search(store):
            chosen = dice.sample(["Everyone", "G", "H"], dice.randint(0, 2))
            people.edit(store, ACTOR, person.key, groups=chosen, valid_until=dice.choice(days))
            dice.choice([people.suspend, people.resume, people.resume])(store, ACTOR, person.key)

    backups, ever_open = [], set()
    for _ in range(8):
        shuffle()
        backups.append(back_up())
        shuffle()
        before = openings()
        dice.choice(backups)()
        assert openings() <= before
        ever_open |= openings()
    assert ever_open
