"""Small sites for the store's tests. The hands are random bytes."""

import os
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from enrollment.access import clock, doors
from enrollment.biometrics import hands
from enrollment.db import schema
from enrollment.db.database import BEGIN_WRITING
from enrollment.db.store import open_store
from enrollment.log import events
from enrollment.people import people, pins
from enrollment.people.actor import Actor, Role
from enrollment.roster.terms import Topic
from kiosk.workflows import importing

ZONE = ZoneInfo("Europe/Berlin")
NOTICE = "We keep scans of your hand."
ACTOR = Actor("desk", Role.ADMIN)


@dataclass(frozen=True)
class Site:
    url: str
    key_file: Path

    def open(self, door="main"):
        return open_store(self.url, self.key_file, door)


def local(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZONE).astimezone(UTC)


def new_scans(count=2, size=300, pipeline=1):
    return [hands.NewScan(os.urandom(size), os.urandom(size), pipeline) for _ in range(count)]


def enroll(store, id, scans=None, side="left", **options):
    return hands.enroll(store, ACTOR, id, side, scans or new_scans(), consent=NOTICE, **options)


def review(store, content, *answers, actor=ACTOR, suspend_absent=False):
    """Of a roster file. Each answer is a topic, a term and its meaning."""
    data = content.encode() if isinstance(content, str) else content
    upload = importing.Upload(data, ZONE, {}, suspend_absent)
    return importing.review(store, actor, upload.answered((Topic(it), *rest) for it, *rest in answers))


def import_file(store, content, *answers, **options):
    return importing.apply(store, ACTOR, review(store, content, *answers, **options), allow_mass_change=True)


def ids(store):
    return sorted(person.id for person in people.search(store, limit=None))


def kinds(store, **wanted):
    return [event.kind for event in events.stream(store, events.Filter(**wanted), oldest_first=True)]


def tamper(store, *statements):
    """Change the database as someone who has no key would."""
    with store.database.transaction(BEGIN_WRITING) as db:
        for statement in statements:
            db.exec_driver_sql(statement) if isinstance(statement, str) else db.execute(statement)


def jump(store, **span):
    """Move the clock, and stop it there."""
    moment = store.now() + timedelta(**span)
    store.now = lambda: moment


def live_through(store, **span):
    """Let time really pass, with the daemon running."""
    jump(store, **span)
    clock.tick(store, timedelta(**span).total_seconds())


def site_bytes(folder):
    """Read by another process: closing a file here would drop the locks that SQLite holds on it."""
    files = [file for file in folder.rglob("*") if file.is_file()]
    return subprocess.run(["cat", *files], capture_output=True, check=True).stdout


def fall_silent(store, door):
    """As if the door's last report were an hour old."""
    with store.writing() as tx:
        tx.db.execute(schema.doors.update().where(doors.named(door)).values(seen=tx.now - timedelta(hours=1)))


def opens(store, id, pin):
    """The key of the person with this ID and PIN."""
    person = people.find(store, id)
    return person.key if pins.check(store, person, pin) is pins.PinCheck.RIGHT else None
