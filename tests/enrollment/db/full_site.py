"""A small site with a row in every table. A new table gets its row here.

`python -m tests.enrollment.db.full_site` writes it into released/, for a schema that is about to be released.
"""

import sqlite3
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path

from enrollment.access import clock, doors, groups, lockdown, order_queue, unlock_hours
from enrollment.access.orders import Order, Verb
from enrollment.backup import backup
from enrollment.biometrics import hands, model
from enrollment.db.schema import SCHEMA_VERSION
from enrollment.db.store import create_store
from enrollment.log import events
from enrollment.people import people, pins, staff, throttle, tokens
from enrollment.people.actor import Role
from enrollment.privacy import erasure, holds, retention
from tests.support.sites import ACTOR, enroll, import_file, live_through, local

RELEASED = Path(__file__).parents[1] / "released"
KEY = "00" * 32
PIN, DURESS_PIN, PASSWORD = "482913", "730518", "correct horse"


def fill(store):
    store.now = lambda: local("2026-01-05 12:00")
    clock.confirm(store, ACTOR)
    live_through(store, days=3)
    events.record(store, "started")
    retention.run(store, retention.Policy(event_days=1))

    groups.save_schedule(store, ACTOR, "Days", "Mon-Fri 08:00-18:00")
    groups.save_group(store, ACTOR, groups.Group("Lab", ("lab",), "Days", admin_only=True))
    groups.add_holiday(store, ACTOR, date(2030, 1, 1), "New Year")
    key = enroll(store, "007", [hands.NewScan(b"scan", b"template", 1)], name="Zoë", groups=["Lab"]).key
    people.edit(store, ACTOR, key, card=12, valid_until=local("2031-01-01"))
    people.set_pin(store, ACTOR, key, PIN)
    pins.set_duress(store, ACTOR, key, DURESS_PIN)
    erasure.erase(store, ACTOR, enroll(store, "gone").key)
    model.save(store, b"basis", [key], hands.revision(store))
    import_file(store, "ID,Status\nleaver,away", ("status", "away", "lapsed"))
    throttle.fail(store, "007")
    throttle.begin_guess(store, "007")

    staff.add(store, ACTOR, "boss", PASSWORD)
    staff.add(store, ACTOR, "auditor", PASSWORD, Role.VIEWER)
    staff.log_in(store, "boss", PASSWORD)
    tokens.add(store, ACTOR, "payroll", Role.VIEWER)
    holds.place(store, ACTOR, "theft", local("2030-01-01"), local("2030-01-02"), key)
    events.record(store, "granted", person=key, score=1 / 3, note="typed")
    doors.report(store, "its computer", doors.DoorReport())
    unlock_hours.save(store, ACTOR, store.door, "Sat 10:00-12:00")
    order_queue.send(store, store.door, Order(Verb.OPEN, ACTOR, "a delivery"))
    for on in (True, False):
        lockdown.switch(store, ACTOR, on)
    return key


def release():
    with tempfile.TemporaryDirectory() as folder:
        file, key_file = Path(folder, "kiosk.db"), Path(folder, "kiosk.key")
        key_file.write_text(KEY)
        with create_store(f"sqlite:///{file}", key_file) as store:
            fill(store)
            backup.write(store, ACTOR, RELEASED / f"{SCHEMA_VERSION}.backup")  # which overwrites none
        with closing(sqlite3.connect(file)) as database:
            dump = "".join(f"{line}\n" for line in database.iterdump())
    (RELEASED / f"{SCHEMA_VERSION}.sql").write_text(dump, "utf-8")


if __name__ == "__main__":
    release()
