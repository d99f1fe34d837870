"""Real daemons on PostgreSQL, through outages."""

from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from enrollment.access import lockdown
from enrollment.log import audit
from enrollment.people import people, pins, throttle
from enrollment.privacy import erasure
from kiosk.door.entrance import own_folder
from tests.support.forked import forked
from tests.support.harness import ACTOR, Site, hand, until
from tests.support.postgres import Cable
from tests.support.postgres import postgres as postgres
from tests.support.receiver import receiving

WRONG = "905172"


@pytest.fixture
def cable_and_store(tmp_path, postgres):
    """The store as the office reaches it, and the line of the doors."""
    url = postgres.new_database()
    with Cable(url) as cable:
        yield cable, {"url": url, "key_file": tmp_path / "shared.key"}


def behind(cable, site, hours=8):
    """The test's own `site.store` keeps its direct line."""
    site.configure(store={"url": cable.url, "offline_hours": hours})
    return site


def outcome(site, action):
    """As the daemon counts it, since the log may be out of reach."""

    def counts():
        return Counter({name: n for name, n in site.metrics().items() if name.startswith("attempts_total")})

    before = counts()
    action()
    [name] = until(lambda: counts() - before)
    return name.split()[1]


def by_hand(site, person):
    return outcome(site, lambda: site.place(hand(person, 5)))


def by_pin(site, *typed):
    return outcome(site, lambda: site.type_pin(*typed))


def test_an_outage_with_a_restart_in_it(tmp_path, cable_and_store):
    cable, store = cable_and_store
    with ExitStack() as stack:
        front, vault = (
            stack.enter_context(Site(tmp_path / name, store=store, door={"name": name}))
            for name in ("front", "vault")
        )
        office = front.store
        suspended, erased = front.enroll(1).key, front.enroll(2).key
        front.add_with_pin("pin")
        front.add_with_pin("guessed")
        daemon = stack.enter_context(forked(behind(cable, front), "run"))
        stack.enter_context(forked(behind(cable, vault, hours=0), "run"))
        until(lambda: front.wait_until_ready().health()["has_copy"])
        vault.wait_until_ready()

        with cable.cut():
            assert [by_hand(front, 1), by_pin(front, "pin")] == ["granted"] * 2
            assert by_hand(front, 3) == "no_match"
            assert by_hand(vault, 1) == "out_of_service"
            until(lambda: "own copy" in front.health()["warnings"].get("offline", ""))
            assert front.get("/healthz").status_code == 200
            for _ in range(throttle.FREE_ATTEMPTS):
                assert by_pin(front, "guessed", WRONG) == "wrong_pin"
            people.suspend(office, ACTOR, suspended)
            erasure.erase(office, ACTOR, erased)

            until(lambda: len((own_folder(front.config) / "events").read_bytes().split()) >= 9)
            daemon.kill()
            daemon.join()
            stack.enter_context(forked(front, "run"))
            front.wait_until_ready()
            assert [by_hand(front, 1), by_hand(front, 2), by_pin(front, "pin")] == ["granted"] * 3
            assert front.cli("open", "--reason", "Delivery").exit_code == 0
            assert front.outcomes() == []
            mended = datetime.now(UTC)

        until(lambda: front.events("back_online") and vault.events("out_of_service"))
        grants = front.events("granted")
        assert len({it.attempt for it in grants}) == len(grants) == len(front.twin.pulses) == 6
        assert all(it.time < mended for it in front.outcomes())
        assert (len(front.outcomes()), grants[-1].note, vault.twin.pulses) == (10, "Delivery", [])
        until(lambda: attempts_at(office, "guessed") == throttle.FREE_ATTEMPTS)  # so the copy is refreshed

        with cable.cut():
            assert [by_hand(front, 1), by_hand(front, 2)] == ["refused", "no_match"]
            assert "on at this door" in front.cli("lockdown", "on").output
            assert front.cli("lockdown", "off").exit_code == 1
            assert by_pin(front, "pin") == "refused"
            assert not lockdown.is_on(office)
        until(lambda: vault.health()["lockdown"])
        assert len(front.events("lockdown_on")) == 1
        lockdown.switch(office, ACTOR, False)
        until(lambda: not front.health()["lockdown"])
        assert by_pin(front, "pin") == "granted"
        verdict = audit.verify(office)
        assert (verdict.problems, verdict.gaps) == ([], 0)


def attempts_at(store, id):
    with store.reading() as tx:
        return sum(it.attempts for it in throttle.counts(tx) if it.subject == throttle.subject(tx, "id", id))


def test_a_silent_line_costs_nobody_their_entry_until_the_hours_are_over(tmp_path, cable_and_store):
    cable, store = cable_and_store
    with Site(tmp_path / "door", store=store) as site:
        site.add_with_pin("1")
        with behind(cable, site).in_process() as door:
            until(lambda: door.health().has_copy)
            with cable.cut(silently=True):
                assert door.submit_pin("1", "482913").opened
            until(lambda: site.events("relay_confirmed"))
            with cable.cut():
                until(lambda: door.health().offline)
                door.store.now = lambda: datetime.now(UTC) + timedelta(hours=8, minutes=1)
                assert door.submit_pin("1", "482913").outcome == "out_of_service"
                until(lambda: "unreachable" in door.health().faults.get("store", ""))
        assert len(site.events("granted")) == len(site.twin.pulses) == 1


def test_with_no_daemon_the_commands_use_the_copy_and_a_lockdown_waits_on_the_disk(tmp_path, cable_and_store):
    cable, store = cable_and_store
    with Site(tmp_path / "door", store=store) as site:
        with behind(cable, site).in_process() as door:
            until(lambda: door.health().has_copy)
        with cable.cut():
            for arguments, code in [("open --reason A", 0), ("lockdown on", 0), ("open --reason B", 1)]:
                with forked(site, *arguments.split()) as command:
                    command.join(60)
                    assert command.exitcode == code, site.output.read_text()
        site.configure(store={"offline_hours": 0})
        with site.in_process():
            until(lambda: len(site.outcomes()) == 2)
        assert [(it.kind, it.note) for it in site.outcomes()] == [("granted", "A"), ("refused", "B")]
        assert lockdown.is_on(site.store)
        assert not (own_folder(site.config) / "copy.db").exists()


@pytest.mark.parametrize(
    ("hours", "reason"), [(8, "Let [erased-{}] and Bo Chen in"), (0, "[redacted]")], ids=["copy", "no copy"]
)
def test_a_cut_off_door_tells_its_alarms_and_logs_no_name_of_someone_erased_meanwhile(
    tmp_path, cable_and_store, hours, reason
):
    cable, store = cable_and_store
    with (
        receiving() as service,
        Site(tmp_path / "door", store=store, alerts={"webhook": service.url}) as site,
    ):
        site.add_with_pin("2", name="Bo Chen")
        key = site.add_with_pin("1", name="Ada Lovelace").key
        pins.set_duress(site.store, ACTOR, key, WRONG)
        with behind(cable, site, hours).in_process() as door:
            until(lambda: door.health().has_copy or not hours)
            with cable.cut():
                door.submit_pin("1", WRONG)
                site.cli("open", "--reason", "Let ada lovelace and Bo Chen in")
                erasure.erase(site.store, ACTOR, key)
                alert = until(lambda: service.alerts)[0]
                assert (alert["kind"], alert["number"]) == ("duress" if hours else "fault", None)
            assert until(lambda: site.outcomes()[1:])[0].note == reason.format(key[:8])
