"""Faults to inflict on a running `Site`, each for the length of a `with` block."""

import os
import resource
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from enrollment.db import schema


@contextmanager
def relay_unplugged(site):
    site.twin.unplug()
    yield
    site.twin.plug()


@contextmanager
def relay_silent(site):
    site.twin.silent = True
    yield
    site.twin.silent = False


@contextmanager
def relay_garbled(site):
    site.twin.garbled = True
    yield
    site.twin.garbled = False


@contextmanager
def _glass_replaced(site, make):
    kept, other = site.folder / "kept.ppm", site.folder / "other.ppm"
    kept.hardlink_to(site.glass.file)
    make(other)
    other.replace(site.glass.file)
    yield
    kept.replace(site.glass.file)


def scanner_hung(site):
    return _glass_replaced(site, os.mkfifo)


def half_a_scan(site):
    whole = site.glass.file.read_bytes()
    return _glass_replaced(site, lambda file: file.write_bytes(whole[: len(whole) // 2]))


@contextmanager
def scanner_crashed(site):
    for child in site.children():
        with suppress(OSError):
            if b"sane.child" in Path(f"/proc/{child}/cmdline").read_bytes():
                os.kill(child, signal.SIGKILL)
    yield


@contextmanager
def database_locked(site):
    with closing(sqlite3.connect(site.settings.store.sqlite_file, 30, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def behind_a_link(site):
    """Have the daemon reach its SQLite file through a link, which `database_unreachable` can cut."""
    (site.folder / "nowhere" / "kiosk.db").mkdir(0o700, parents=True)
    (site.folder / "line").symlink_to(site.folder)
    site.configure(store={"url": "sqlite:///line/kiosk.db"})


@contextmanager
def database_unreachable(site):
    """For the daemon alone, as when its cable is cut."""

    def lead_to(folder):
        (site.folder / "new line").symlink_to(folder)
        (site.folder / "new line").replace(site.folder / "line")

    lead_to(site.folder / "nowhere")
    yield
    lead_to(site.folder)


@contextmanager
def disk_full(site):
    """As far as the daemon can tell: the kernel refuses each of its writes to a file."""
    before = resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    yield
    resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, before)


@contextmanager
def clock_jumped(site, by=timedelta(days=-400)):
    """Moving the time that the site last believed is, to the daemon, a jump of its clock the other way."""

    def believe(offset):
        with site.store.writing() as tx:
            tx.db.execute(schema.site.update().values(trusted_time=tx.now + offset))

    believe(-by)
    yield
    believe(timedelta())
