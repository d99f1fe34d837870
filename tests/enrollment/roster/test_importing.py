from datetime import timedelta

import pytest

from enrollment.access import groups
from enrollment.errors import Conflict, Refused
from enrollment.log import audit
from enrollment.people import people, visitors
from enrollment.people.actor import Actor, Role
from enrollment.privacy import retention
from enrollment.roster import lapses, terms
from kiosk.workflows import importing
from tests.support.sites import ACTOR, ZONE, enroll, ids, import_file, kinds, live_through, local, review

on_sqlite = pytest.mark.parametrize("backend", ["sqlite"])


def suspended(store):
    return sorted(person.id for person in people.search(store, limit=None) if person.suspended)


def test_an_import_is_previewed_repeatable_and_logged(store):
    ada = enroll(store, "1", name="Ada")
    people.edit(store, ACTOR, ada.key, valid_until=local("2030-01-01"))
    absent = enroll(store, "3")
    visitors.add(store, ACTOR, "Guest", ZONE)
    file = "ID,Name,Until,Consent\n1,Ada King,,yes\n2,Bob,,yes"

    assert review(store, file).plan.summary == "1 new, 1 changed, 0 unchanged, 1 not in the file"
    assert people.find(store, "2") is None
    import_file(store, file)
    ada = people.get(store, ada.key)
    assert (ada.name, ada.valid_until) == ("Ada King", local("2030-01-01"))
    assert people.by_id(store, "2").consent_at is None
    assert people.get(store, absent.key) == absent

    assert len(import_file(store, file, suspend_absent=True).unchanged) == 2
    assert (suspended(store), kinds(store, person=absent.key)[-1]) == (["3"], "suspended")
    assert not audit.verify(store).problems


def test_the_feed_undoes_its_own_lapses_and_never_those_of_staff(store):
    import_file(store, "ID,Status\nleft,left\nbarred,active\nboth,left\nabsent,active")
    for id in ("barred", "both"):
        people.suspend(store, ACTOR, people.by_id(store, id).key)
    import_file(store, "ID,Status\nleft,left\nbarred,left\nboth,left", suspend_absent=True)
    assert suspended(store) == ["absent", "barred", "both", "left"]
    import_file(store, "ID\nleft\nbarred\nboth\nabsent")  # says who is there, and nothing of their status
    assert suspended(store) == ["barred", "both", "left"]
    plan = import_file(store, "ID,Status\nleft,active\nbarred,active\nboth,active")
    assert (suspended(store), [it.after.id for it in plan.gains]) == (["barred", "both"], ["left"])


def test_the_feed_manages_only_the_groups_that_it_has_named(store):
    for name in ("Days", "Evenings", "Vault"):
        groups.save_group(store, ACTOR, groups.Group(name, (name,)))
    people.add(store, ACTOR, "1", groups=["Vault"])
    mapped = ("column", "Plan", "groups"), ("group", "Off-peak", "evenings")
    import_file(store, "ID,Plan\n1,Off-peak", *mapped)
    assert people.by_id(store, "1").groups == ("Evenings", "Vault")
    plan = import_file(store, "ID,Plan\n1,days")
    assert people.by_id(store, "1").groups == ("Days", "Vault")
    assert plan.losses == plan.gains and "Vault" in plan.warnings[0]


def test_cards_can_be_swapped_and_a_mistaken_end_has_its_grace(store):
    enroll(store, "a")
    import_file(store, "ID,Card\na,1\nb,2")
    live_through(store, days=400)
    import_file(store, f"ID,Card,Until\na,2,{(store.now() - timedelta(days=365)).date()}\nb,1,")
    assert [person.card for person in people.search(store)] == [2, 1]
    assert retention.run(store, retention.Policy()).hands == 0


def test_only_what_was_shown_is_imported(store):
    ada = people.add(store, ACTOR, "1", valid_until=local("2041-01-01"))
    shown = review(store, "ID,Until\n1,2040-12-31\n2,")
    people.add(store, ACTOR, "unrelated")
    assert len(importing.apply(store, ACTOR, shown).added) == 1

    shown = review(store, "ID,Until\n1,2040-12-31\n3,")
    people.edit(store, ACTOR, ada.key, valid_until=local("2026-01-01"))
    with pytest.raises(Conflict):
        importing.apply(store, ACTOR, shown)
    assert (people.get(store, ada.key).valid_until, people.find(store, "3")) == (local("2026-01-01"), None)
    assert not audit.verify(store).problems


@on_sqlite
def test_one_bad_line_imports_nothing(store):
    people.add(store, ACTOR, "007", card=5)
    visitors.add(store, ACTOR, "Courier", ZONE, id="901")
    for line, cause in [
        ("7,,", "leading zeros"),
        ("2,5,", "also belongs"),
        ("901,,2090-01-01", "a visitor's"),
    ]:
        with pytest.raises(Refused, match=f"Line 3: .*{cause}"):
            import_file(store, f"ID,Card,Until\n1,,\n{line}")
    assert ids(store) == ["007", "901"]


@on_sqlite
def test_a_question_is_asked_once(store):
    file = "ID,Last day,Status\n1,2030-01-31,On leave"
    assert [it.term for it in review(store, file).questions] == ["Last day"]
    column = "column", "last DAY", "Valid until"
    assert [it.term for it in review(store, file, column).questions] == ["On leave"]
    import_file(store, file, column, ("status", "on leave", "lapsed"))
    (bob,) = import_file(store, file.replace("\n1", "\n2")).added
    assert (bob.valid_until, bob.suspended) == (local("2030-02-01"), True)
    terms.forget(store, ACTOR, "On leave")
    assert review(store, file).questions


@on_sqlite
def test_a_rehire_loses_the_old_end(store):
    import_file(store, "ID,From,Until,Status\n1,2020-01-01,2021-01-01,terminated")
    (change,) = import_file(store, "ID,From,Until,Status\n1,2026-01-01,,active").gains
    assert (change.after.valid_until, change.after.suspended) == (None, False)


@on_sqlite
@pytest.mark.parametrize(
    "cut_off", ["ID\n0\n1\n2", "ID,Until\n" + "".join(f"{n},2020-01-01\n" for n in range(30))]
)
def test_a_mass_loss_must_be_allowed(store, cut_off):
    import_file(store, "ID\n" + "\n".join(map(str, range(30))))
    before = people.search(store)
    with pytest.raises(importing.MassChange, match="of 30 people"):
        importing.apply(store, ACTOR, review(store, cut_off, suspend_absent=True))
    assert people.search(store) == before
    importing.apply(store, ACTOR, review(store, "ID\n" + "\n".join(map(str, range(27))), suspend_absent=True))
    assert len(suspended(store)) == 3


@on_sqlite
def test_a_hand_does_not_pass_to_another_name_unasked(store):
    enroll(store, "29", name="Anna Müller")
    for name in ("Anna Schmidt", '"MUELLER, A."'):
        assert review(store, f"ID,Name\n29,{name}").plan
    file = "ID,Name\n29,Bob Jones\n30,Cy"
    with pytest.raises(Refused, match="hand or PIN is that of 'Anna Müller'"):
        import_file(store, file)
    import_file(store, file, ("name", "29", "skip"), suspend_absent=True)
    assert (people.by_id(store, "29").name, suspended(store)) == ("Anna Müller", [])
    import_file(store, file, ("name", "29", "rename"))
    assert people.by_id(store, "29").name == "Bob Jones"
    assert not terms.remembered(store)


@on_sqlite
def test_staff_cannot_reach_an_admin_only_group_through_a_file(store):
    clerk = Actor("clerk", Role.STAFF)
    groups.save_group(store, ACTOR, groups.Group("Vault", admin_only=True))
    import_file(store, "ID,Groups,Status\n1,Vault,left")
    for file, *answers in [
        ["ID,Groups\n2,Vault"],
        ["ID,Status\n1,active"],
        ["ID,Groups\n2,Gold", ("group", "Gold", "vault")],
    ]:
        assert "Only an admin" in review(store, file, *answers, actor=clerk).problem
    with pytest.raises(Refused, match="Only an admin"):
        lapses.resume(store, clerk, people.search(store))
