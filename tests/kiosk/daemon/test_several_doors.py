"""Three daemons on one real PostgreSQL."""

from contextlib import ExitStack

from enrollment.access import groups
from enrollment.biometrics import model
from enrollment.log import audit, events
from enrollment.people import people
from tests.support.harness import ACTOR, Site, hand, until
from tests.support.postgres import postgres as postgres


def test_one_roster_through_an_enrolment_a_suspension_and_a_restart(tmp_path, postgres):
    store = {"url": postgres.new_database(), "key_file": tmp_path / "shared.key"}
    with ExitStack() as stack:
        doors = front, side, lab = [
            stack.enter_context(Site(tmp_path / name, store=store, door={"name": name}))
            for name in ("front", "side", "lab")
        ]
        for door in (front, side):
            door.start(wait=False)
        for door in (front, side):
            door.wait_until_ready()

        def outcomes(person, among=doors):
            return [door.present(hand(person, 5)).kind for door in among]

        # No waiting: a door asks the store for changes as it decides.
        first = front.enroll(1).key
        assert outcomes(1, [side, front]) == ["granted"] * 2

        postgres.stop()
        try:
            lab.start()
            for door in doors:
                assert "unreachable" in until(lambda door=door: door.faults().get("store"))
                door.place(hand(1, 5))
                until(lambda door=door: door.metrics()["attempts_total out_of_service"])
                assert door.get("/healthz").status_code == 503
        finally:
            postgres.start()
        for door in doors:
            until(lambda door=door: not door.faults() and door.events("out_of_service"))
        assert [len(door.twin.pulses) for door in doors] == [1, 1, 0]

        second = side.enroll(2).key
        assert outcomes(2) == ["granted"] * 3
        people.suspend(lab.store, ACTOR, second)
        assert outcomes(2) == ["refused"] * 3
        groups.save_group(front.store, ACTOR, groups.Group("Office", ("front", "side")))
        people.edit(front.store, ACTOR, first, groups=["Office"])
        assert outcomes(1) == ["granted", "granted", "refused"]
        assert [len(door.twin.pulses) for door in doors] == [3, 3, 1]

        fitted = until(lambda: (it := model.load(front.store)) and len(it.fitted_on) == 2 and it, 120)
        until(lambda: not any(door.children() for door in doors), 120)
        assert model.load(front.store).stamp == fitted.stamp  # the other doors left it at that

        # Erased at one door, and gone from the others' memory and from the model that they share.
        assert lab.cli("people", "erase", "1", "--yes").exit_code == 0
        assert outcomes(1, [front, side]) == ["no_match"] * 2
        refitted = model.load(side.store)
        assert not refitted or first not in refitted.fitted_on
        assert {event.person_id for event in front.events("granted") if event.person == first} == {
            events.pseudonym(first)
        }
        assert not audit.verify(front.store).problems
