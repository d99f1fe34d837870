"""What must hold for every table, also for one that is added later."""

import shutil

from sqlalchemy import select

from enrollment.backup import backup
from enrollment.backup.restore import restore
from enrollment.db import schema
from enrollment.db.store import rotate_key
from enrollment.people import throttle
from enrollment.privacy import erasure
from tests.enrollment.db.full_site import fill
from tests.support.sites import ACTOR

TRANSIENT = {name for name, table in schema.metadata.tables.items() if table.info == schema.TRANSIENT}
LOG = {"events", "chains"}


def rows(store):
    with store.reading() as tx:
        return {
            name: [dict(row) for row in tx.db.execute(select(table).order_by(*table.primary_key)).mappings()]
            for name, table in schema.metadata.tables.items()
        }


def differing(before, after):
    return {name for name in before if before[name] != after[name]}


def test_each_is_backed_up_restored_rekeyed_and_erased(site, store, backend, empty_site, tmp_path):
    key = fill(store)
    full = rows(store)
    assert [name for name in full if not full[name]] == ["state"]  # which is unused
    backup.write(store, ACTOR, tmp_path / "backup")

    rotate_key(store, ACTOR)
    restore(site.url, site.key_file, tmp_path / "backup", ACTOR, replace=True)
    assert differing(full, rows(store)) == {"site", *LOG}

    other = empty_site("sqlite" if backend == "postgresql" else "postgresql")
    shutil.copy(site.key_file, other.key_file)
    restore(other.url, other.key_file, tmp_path / "backup", ACTOR)
    with other.open() as restored:
        back = rows(restored)
    assert not any(back[name] for name in TRANSIENT)
    assert differing(full, back) == {"site", "doors", *LOG, *TRANSIENT}
    assert back["doors"] == [door | {"kiosk": None} for door in full["doors"]]
    assert back["events"][:-1] == full["events"]

    erasure.erase(store, ACTOR, key)
    left = rows(store)
    assert {name for name in left if key in str(left[name])} == {
        "events",
        "holds",
        "tombstones",
        "hand_changes",
    }
    assert "Zoë" not in str(left) and "'007'" not in str(left)
    with store.reading() as tx:
        theirs = {throttle.subject(tx, realm, "007") for realm in (throttle.PIN, throttle.HAND)}
    assert theirs <= {row["subject"] for row in full["failures"]}
    assert not theirs & {row["subject"] for row in left["failures"]}
