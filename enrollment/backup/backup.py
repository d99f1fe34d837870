"""Backing up a site that is running, and how long ago that was last done."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import select

from enrollment.backup import folder, format
from enrollment.db.schema import SCHEMA_VERSION, events, site
from enrollment.db.store import Store, scrub
from enrollment.errors import Refused
from enrollment.log.catalogue import Action

OVERDUE_AFTER = timedelta(days=2)  # one night may be missed
SPARE_BYTES = 200 * 10**6  # left free, because a door whose disk is full stays locked


@dataclass(frozen=True)
class Age:
    made: datetime | None
    now: datetime

    @property
    def is_overdue(self) -> bool:
        return self.made is None or self.now - self.made > OVERDUE_AFTER

    def __str__(self) -> str:
        if self.made is None:
            return "No backup has been made yet."
        hours = (self.now - self.made) // timedelta(hours=1)
        age = f"{hours // 24} days" if hours >= 48 else f"{hours} hours" if hours >= 2 else "under 2 hours"
        return f"The last backup is {age} old."


def age(store: Store) -> Age:
    """Of the newest that was made at any door. One dated by a clock that ran ahead does not count."""
    with store.reading() as tx:
        made = select(events.c.time).where(events.c.kind == Action.BACKED_UP, events.c.time <= tx.now)
        return Age(tx.db.scalar(made.order_by(events.c.time.desc()).limit(1)), tx.now)


def write(store: Store, actor: str, path: Path, *, replace: bool = False) -> None:
    """Doors go on working meanwhile. `replace` lets it overwrite an earlier backup, and nothing else."""
    with _writing_to(path):
        if path.exists():
            with path.open("rb") as existing:
                if not replace or existing.read(len(format.SIGNATURE)) != format.SIGNATURE:
                    raise Refused(f"{path} exists. Choose another name; --replace overwrites only a backup.")
        with store.reading() as tx:
            format.write(tx.db, tx.data_key, SCHEMA_VERSION, path)
    with store.writing(actor) as tx:
        tx.log(Action.BACKED_UP)
    scrub(store, patient=False)  # an erasure may have been waiting for this snapshot to end


def write_next(store: Store, actor: str, backups: Path, occasion: str = "") -> Path:
    """Into the site's folder of backups, under the next number."""
    site_id = _site_id(store)
    with _writing_to(backups):
        path = folder.next_path(backups, site_id, store.now(), occasion)
        likely_size = sum(last.path.stat().st_size for last in folder.kept(backups, site_id)[:1])
        if shutil.disk_usage(backups).free < likely_size + SPARE_BYTES:
            raise Refused(
                f"Another backup would fill the disk of {backups}. Make room, or set backup.folder."
            )
    write(store, actor, path)
    return path


def write_and_rotate(store: Store, actor: str, backups: Path, keep_days: int) -> Path:
    """Nothing is deleted unless the new one is complete."""
    path = write_next(store, actor, backups)
    folder.rotate(backups, _site_id(store), keep_days)
    return path


def _site_id(store: Store) -> str:
    with store.reading() as tx:
        return str(tx.db.scalar(select(site.c.id)))


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(f"Cannot write a backup to {path}: {error.strerror}.") from None
