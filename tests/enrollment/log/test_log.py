import csv
import itertools
from datetime import timedelta

import pytest
from sqlalchemy import event, select

from enrollment.db import schema
from enrollment.log import audit, events
from enrollment.log.events import Filter
from enrollment.people import people
from tests.support.sites import ACTOR, ZONE, jump, tamper


@pytest.fixture
def logged(site, store):
    for score in (0.25, -0.0, float("nan"), None, 1 / 3):
        events.record(store, "refused", score=score, reason="no\0 match", note="typed", attempt="a")
    with site.open("side") as side:
        events.record(side, "granted")
    assert audit.verify(store) == audit.Verdict(6, [], {"main": 5, "side": 1})
    return store


def test_verify_finds_an_edit_to_any_column(logged):
    third = schema.events.c.id == 3
    with logged.reading() as tx:
        original, neighbour = tx.db.execute(select(schema.events).where(schema.events.c.id.in_([3, 4])))
    edits = [{name: "x"} for name in ("door", "attempt", "kind", "actor", "person", "other", "reason")]
    edits += [{"time": neighbour.time}, {"score": 0.9}, {"note": None}, {"note": neighbour.note}]
    for edit in [*edits, {"sequence": 9}, {"signature": neighbour.signature}]:
        tamper(logged, schema.events.update().where(third).values(edit))
        assert audit.verify(logged).problems, edit
        tamper(logged, schema.events.update().where(third).values(original._asdict()))
    assert not audit.verify(logged).problems


@pytest.mark.parametrize(
    "statements",
    [
        ["DELETE FROM events WHERE id = 1"],
        ["DELETE FROM events WHERE id = 3"],
        ["DELETE FROM events WHERE id = 5"],
        ["DELETE FROM events WHERE id = 5", "UPDATE chains SET sequence = 4 WHERE door = 'main'"],
        ["DELETE FROM events WHERE door = 'main'", "DELETE FROM chains WHERE door = 'main'"],
        ["DELETE FROM chains"],
        [
            "INSERT INTO checkpoints SELECT door, 1, 2, signature, signature FROM events WHERE id = 2",
            "DELETE FROM events WHERE id <= 2",
        ],
    ],
)
def test_verify_finds_a_removal_also_after_the_door_has_logged_more(logged, statements):
    tamper(logged, *statements)
    assert audit.verify(logged).problems
    events.record(logged, "granted")
    assert audit.verify(logged).problems


def test_filters_and_pages_agree_with_a_plain_search(store, monkeypatch):
    monkeypatch.setattr(events, "STREAM_BATCH", 4)
    ada, bob = people.add(store, ACTOR, "1", name="Ada"), people.add(store, ACTOR, "2")
    for number, kind in enumerate(["granted", "refused", "retry"] * 5):
        jump(store, hours=number % 2)  # pairs with equal times
        events.record(
            store, kind, person=ada.key if number % 4 else bob.key, other=ada.key if number == 4 else None
        )
    everything = events.page(store)
    assert everything[-7].who == "2 and 1"
    assert people.get(store, bob.key).last_used == everything[2].time
    start = store.now() - timedelta(hours=5)
    periods = [(None, None), (start, start + timedelta(hours=4))]
    for person, kinds, (since, until) in itertools.product(
        [None, ada.key], [(), ("granted", "retry")], periods
    ):
        wanted = Filter(person, kinds, since, until, "main")
        expected = [
            e
            for e in everything
            if person in (None, e.person, e.other)
            and (not kinds or e.kind in kinds)
            and (not since or since <= e.time < until)
        ]
        assert list(events.stream(store, wanted)) == expected
        assert list(events.stream(store, wanted, oldest_first=True)) == expected[::-1]
        assert events.page(store, wanted, before=expected[1].id, limit=2) == expected[2:4]
    assert events.page(store, Filter(door="side")) == []


@pytest.mark.parametrize("backend", ["sqlite"])
def test_no_page_sorts_the_log(store):
    events.record(store, "granted")
    plans = []

    @event.listens_for(store.database.engine, "before_cursor_execute")
    def explain(_connection, cursor, statement, parameters, *_):
        if "ORDER BY" in statement:
            plans.append(str(cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters).fetchall()))

    for person, kinds, since in itertools.product([None, "k"], [(), ("a", "b")], [None, store.now()]):
        plans.clear()
        events.page(store, Filter(person, kinds, since, door="main"), before=1)
        index = "person" if person else "door_kind" if kinds else "door"
        assert f"SEARCH events USING INDEX events_{index}_ix" in plans[0]
        assert "TEMP B-TREE" not in "".join(plans)


@pytest.mark.parametrize("backend", ["sqlite"])
def test_the_csv_is_safe_in_a_spreadsheet(store):
    person = people.add(store, ACTOR, "+1", name='=HYPERLINK("x");=1')
    events.record(store, "opened", person=person.key, score=-0.5, note="@SUM(A1)\n-2")
    newest, _ = csv.DictReader(events.as_csv(events.stream(store), ZONE))
    assert [newest[column] for column in ("ID", "Name", "Score", "Reason")] == [
        "'+1",
        '\'=HYPERLINK("x");=1',
        "-0.5",
        "'@SUM(A1) -2",
    ]
