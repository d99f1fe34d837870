"""The folder of the backups that a site makes by itself, and their rotation.

They are numbered, and rotation goes by the numbers, so that no wrong clock can make it delete the newest.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from enrollment.crypto.files import private_folder

SITE_DIGITS = 6  # of the site's random ID: two sites may share a folder


@dataclass(frozen=True, order=True)
class Kept:
    number: int
    day: str
    path: Path


def next_path(folder: Path, site_id: str, now: datetime, occasion: str = "") -> Path:
    if not folder.is_dir():
        private_folder(folder)  # but not its parent, which may be a disk that is not mounted
    number = max((backup.number for backup in kept(folder, site_id)), default=0) + 1
    parts = site_id[:SITE_DIGITS], f"{number:05}", f"{now:%Y-%m-%d}", occasion
    return folder / f"{'-'.join(filter(None, parts))}.backup"


def kept(folder: Path, site_id: str) -> list[Kept]:
    """Newest first. A file that somebody has renamed is no longer one of them."""
    name = re.compile(re.escape(site_id[:SITE_DIGITS]) + r"-(\d+)-(\d{4}-\d\d-\d\d)(-before-[a-z]+)?\.backup")
    found = [Kept(int(it[1]), it[2], path) for path in folder.iterdir() if (it := name.fullmatch(path.name))]
    return sorted(found, reverse=True)


def rotate(folder: Path, site_id: str, keep_days: int) -> None:
    """Keep what was made on the last so many days on which any was."""
    days: set[str] = set()
    for backup in kept(folder, site_id):
        days.add(backup.day)
        if len(days) > keep_days:
            backup.path.unlink(missing_ok=True)
