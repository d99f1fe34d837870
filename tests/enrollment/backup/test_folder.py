import os
import signal
from datetime import timedelta
from multiprocessing import get_context

import pytest

from enrollment.backup import backup, format
from enrollment.crypto import files
from enrollment.errors import Refused
from tests.support.sites import ACTOR, jump

pytestmark = pytest.mark.parametrize("backend", ["sqlite"])


def test_rotation_keeps_the_last_days_whatever_the_clock_says(store, tmp_path):
    folder = tmp_path / "backups"
    upgrade = backup.write_next(store, ACTOR, folder, "before-upgrade")
    others = {folder / "mine.backup", folder / "ffffff-00001-2020-01-01.backup"}
    for file in others:
        file.touch()
    made = []
    for days in (1, 4000, -8000, 4001, 0):
        jump(store, days=days)
        made.append(backup.write_and_rotate(store, ACTOR, folder, keep_days=3))
        assert upgrade.exists() is (len(made) < 3)
    assert set(folder.iterdir()) == {*made[1:], *others}
    assert folder.stat().st_mode & 0o077 == 0


def test_a_backup_that_fails_deletes_none(store, tmp_path, monkeypatch):
    first = backup.write_and_rotate(store, ACTOR, tmp_path, keep_days=1)
    jump(store, days=1)
    with pytest.raises(Refused, match="Cannot write a backup"):
        backup.write_and_rotate(store, ACTOR, tmp_path / "unmounted/backups", keep_days=1)
    monkeypatch.setattr(backup, "SPARE_BYTES", 10**18)
    with pytest.raises(Refused, match="would fill the disk"):
        backup.write_and_rotate(store, ACTOR, tmp_path, keep_days=1)
    assert list(tmp_path.glob("*.backup")) == [first]


def test_its_age(store, tmp_path):
    assert (str(backup.age(store)), backup.age(store).is_overdue) == ("No backup has been made yet.", True)
    backup.write(store, ACTOR, tmp_path / "first")
    jump(store, days=4000)
    backup.write(store, ACTOR, tmp_path / "under a wrong clock")
    jump(store, days=-3999)
    age = backup.age(store)
    assert (str(age), age.is_overdue) == ("The last backup is 24 hours old.", False)
    store.now = lambda: age.now + timedelta(days=2)
    assert (str(backup.age(store)), backup.age(store).is_overdue) == ("The last backup is 3 days old.", True)


def back_up_until_killed(site, file, number, has_nameless_files):
    def frames(_):
        yield os.urandom(100_000)
        os.kill(os.getpid(), number)

    format._frames = frames
    if not has_nameless_files:  # as on FAT or NFS
        del os.O_TMPFILE
    with site.open() as store:
        backup.write(store, ACTOR, file)


@pytest.mark.parametrize(
    ("number", "has_nameless_files"),
    [(signal.SIGTERM, True), (signal.SIGKILL, True), (signal.SIGKILL, False)],
)
def test_a_killed_backup_leaves_no_part_for_good(site, store, tmp_path, number, has_nameless_files):
    (folder := tmp_path / "stick").mkdir()
    arguments = site, folder / "killed", number, has_nameless_files
    (child := get_context("spawn").Process(target=back_up_until_killed, args=arguments)).start()
    child.join()
    assert child.exitcode == -number
    assert len(list(folder.iterdir())) == (0 if has_nameless_files else 1)
    backup.write(store, ACTOR, folder / "next")
    assert list(folder.iterdir()) == [folder / "next"]


def test_a_draft_that_is_being_written_is_not_swept_away(backend, tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE")
    with files.private_file(tmp_path / "slow") as slow:
        with files.private_file(tmp_path / "quick"):
            pass
        slow.write(b"whole")
    assert (tmp_path / "slow").read_bytes() == b"whole"
