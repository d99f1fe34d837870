"""No import, erasure, retention run or backup costs a member their entry."""

from datetime import timedelta

import pytest
from sqlalchemy import event

from enrollment.backup import backup
from enrollment.biometrics import model
from enrollment.db import schema, turns
from enrollment.log import audit, chain, events
from enrollment.people import people
from enrollment.privacy import erasure, holds, retention
from enrollment.roster import writing
from tests.support.harness import ACTOR, Site, hand
from tests.support.postgres import postgres as postgres
from tests.support.sites import import_file, local


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    store = {"url": request.getfixturevalue("postgres").new_database()} if request.param != "sqlite" else {}
    with Site(tmp_path, store=store) as site:
        yield site


def test_a_member_enters_in_the_midst_of_each(site, monkeypatch):
    site.enroll(1)
    entered = []

    def with_a_member(step):
        def interrupted(*arguments):
            entered.append(site.present(hand(1, 5)).kind)
            return step(*arguments)

        return interrupted

    def during(job, module, slow_step):
        with monkeypatch.context() as patch:
            patch.setattr(module, slow_step, with_a_member(getattr(module, slow_step)))
            job()
        assert entered and set(entered) == {"granted"}
        entered.clear()

    with site.in_process():
        during(lambda: import_file(site.store, "ID,Name\n2,Bob\n3,Cy"), writing, "_entries")
        during(lambda: erasure.erase(site.store, ACTOR, people.by_id(site.store, "2").key), erasure, "Search")
        during(lambda: backup.write(site.store, ACTOR, site.folder / "b.backup"), backup.format, "write")
    assert not audit.verify(site.store).problems


def test_what_python_does_under_the_lock_does_not_grow_with_the_job(site, monkeypatch):
    """Counted, not timed: the rows that it sends, and the reasons that it reads."""
    work, locked = [], False

    @event.listens_for(site.store.database.engine, "before_cursor_execute")
    def tally(_connection, _cursor, statement, parameters, _context, many):
        nonlocal locked
        if statement.startswith(("BEGIN", "SET TRANSACTION", "SELECT set_config", "SELECT 1")):
            locked = "IMMEDIATE" in statement or "advisory" in statement
        work.extend([statement] * locked * (len(parameters) if many else 1))

    def read_note(*arguments, read=chain.read_note):
        work.extend(["note"] * locked)
        return read(*arguments)

    monkeypatch.setattr(chain, "read_note", read_note)
    with site.store.writing(ACTOR) as tx:
        for number in range(300):
            tx.log("granted", note=f"Parcel number{number}")
    for job in (
        lambda: import_file(site.store, "ID,Card\n" + "".join(f"{n},{n}\n" for n in range(300))),
        lambda: import_file(
            site.store, "ID,Card,Status\n" + "".join(f"{n},{n + 1},left\n" for n in range(300))
        ),
        lambda: erasure.erase(site.store, ACTOR, people.by_id(site.store, "7").key),
    ):
        work.clear()
        job()
        assert 0 < len(work) < 100


def test_retention_pauses_between_its_transactions(site, monkeypatch):
    with site.store.writing() as tx:
        tx.entries.extend(chain.LogEntry(tx.now - timedelta(days=100), "old") for _ in range(6))
    monkeypatch.setattr(retention, "LONGEST_RUN", 2)
    monkeypatch.setattr(turns, "TURN_SECONDS", -1)
    monkeypatch.setattr(turns, "sleep", lambda _: events.record(site.store, "granted"))
    assert retention.run(site.store, retention.Policy(event_days=30)).events == 6
    assert len(site.events("granted")) >= 3
    assert not audit.verify(site.store).problems


def test_an_erasure_on_postgresql_reaches_a_second_door(tmp_path, postgres):
    store = {"url": postgres.new_database(), "key_file": tmp_path / "shared.key"}
    with (
        Site(tmp_path / "front", store=store, door={"name": "front"}) as front,
        Site(tmp_path / "side", store=store, door={"name": "side"}) as side,
    ):
        key = front.enroll(1, id="E-77", name="Zoë Quennell").key
        front.enroll(2)
        holds.place(front.store, ACTOR, "Quennell fell", local("2030-01-01"), local("2030-01-02"), key)
        side.start()
        assert side.present(hand(1, 5)).kind == "granted"
        side.cli("open", "--reason", "For Zoë Quennell")

        erasure.erase(front.store, ACTOR, key)
        assert [side.present(hand(person, 5)).kind for person in (1, 2)] == ["no_match", "granted"]
        fitted = model.load(front.store)
        assert not fitted or key not in fitted.fitted_on
        with front.store.reading() as tx:
            tables = repr([tx.db.execute(table.select()).all() for table in schema.metadata.sorted_tables])
        seen = tables + repr([list(events.stream(front.store)), holds.active(front.store)])
        seen += side.output.read_text() + side.get("/metrics").text
        assert "For [erased-" in seen and "quennell" not in seen.lower() and "E-77" not in seen
        assert not audit.verify(front.store).problems
