"""kill -9 at random moments leaves a store that opens, with all that was confirmed."""

import multiprocessing
import random
import time
from contextlib import suppress

from enrollment.backup import backup
from enrollment.biometrics import hands, model
from enrollment.db.store import create_store
from enrollment.errors import SiteError
from enrollment.log import audit
from enrollment.people import people
from enrollment.privacy import retention
from tests.enrollment.db import victims
from tests.support.sites import ACTOR, enroll, ids, kinds, site_bytes

KILLS = 5

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload([victims.__name__, "alembic.command"])


def crashes(work, arguments):
    """Run the work once to time it, then kill it once in each stretch of that. Yields what it confirmed."""
    chance, duration = random.Random(0), None
    for stretch in range(-1, KILLS):
        ours, theirs = processes.Pipe()
        child = processes.Process(target=victims.run, args=(work, theirs, *arguments()))
        child.start()
        theirs.close()
        ours.recv()
        started = time.monotonic()
        child.join(duration and duration * (stretch + chance.random()) / KILLS)
        child.kill()
        child.join()
        assert child.exitcode in ((0, -9) if duration else (0,))
        duration = duration or time.monotonic() - started
        confirmed = []
        with suppress(EOFError):
            while True:
                confirmed.append(ours.recv())
        yield confirmed


def check_whole(site):
    with site.open() as store:
        everyone = people.search(store, limit=None)
        assert all(person.hands for person in everyone)
        assert len(list(hands.templates(store))) == sum(person.hands["left"] for person in everyone)
        assert not audit.verify(store).problems
        return {person.key for person in everyone}


def test_enrolling(site, store):
    for confirmed in crashes(victims.enrolling, lambda: [site]):
        assert check_whole(site) >= set(confirmed)
        assert all(person.hands == {"left": 3} for person in people.search(store))
        assert kinds(store).count("enrolled") == people.count(store)


def test_erasing(site, store):
    names = {enroll(store, str(n), name=f"Quennell{n:02}").key: f"uennell{n:02}".encode() for n in range(20)}

    def with_a_model():
        model.save(store, b"basis", check_whole(site), hands.revision(store))
        return [site]

    for confirmed in crashes(victims.erasing, with_a_model):
        left = check_whole(site)
        assert left.isdisjoint(confirmed)
        assert kinds(store).count("erased") == len(names) - len(left)
        assert (fitted := model.load(store)) is None or fitted.fitted_on == left
        retention.run(store, retention.Policy())
        remains = site_bytes(site.key_file.parent)
        assert not any(names[key] in remains for key in names.keys() - left)


def test_rotating_the_key(site, store):
    person = enroll(store, "1")
    for _ in crashes(victims.rotating, lambda: [site]):
        assert check_whole(site) == {person.key}


def test_migrating(empty_site, backend):
    sites = []

    def next_site():
        sites.append(empty_site(backend))
        return sites[-1:]

    for confirmed in crashes(victims.migrating, next_site):
        with suppress(SiteError):  # if it got that far; half a schema would raise something else
            create_store(sites[-1].url, sites[-1].key_file).close()
            assert not confirmed
        assert check_whole(sites[-1]) == set()


def test_restoring(site, store, tmp_path):
    for number in range(10):
        enroll(store, str(number))
    saved = ids(store)
    backup.write(store, ACTOR, tmp_path / "backup")

    def with_a_newcomer():
        enroll(store, "new", replace=True)
        return [site, tmp_path / "backup"]

    for confirmed in crashes(victims.restoring, with_a_newcomer):
        check_whole(site)
        assert ids(store) == saved or (ids(store) == [*saved, "new"] and not confirmed)
