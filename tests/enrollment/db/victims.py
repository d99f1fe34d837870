"""Work for a child process that may be killed at any moment."""

from enrollment.backup.restore import restore
from enrollment.db.store import create_store, rotate_key
from enrollment.people import people
from enrollment.privacy import erasure
from tests.support.sites import ACTOR, enroll, new_scans


def run(work, pipe, *arguments):
    pipe.send("started")
    work(pipe.send, *arguments)


def enrolling(confirm, site):
    with site.open() as store:
        first = people.count(store)
        for number in range(first, first + 5):
            confirm(enroll(store, str(number), new_scans(3, size=20_000)).key)


def erasing(confirm, site):
    with site.open() as store:
        for person in people.search(store, limit=3):
            erasure.erase(store, ACTOR, person.key)
            confirm(person.key)


def rotating(confirm, site):
    with site.open() as store:
        for _ in range(3):
            rotate_key(store, ACTOR)
            confirm("rotated")


def migrating(confirm, site):
    create_store(site.url, site.key_file).close()
    confirm("created")


def restoring(confirm, site, file):
    restore(site.url, site.key_file, file, ACTOR, replace=True)
    confirm("restored")
