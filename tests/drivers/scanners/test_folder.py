import time

import numpy as np
import pytest

from drivers.errors import BadImage, DeviceError
from drivers.scanners import folder
from drivers.scanners.folder import FolderScanner
from tests.drivers.scanners.test_images import COLOUR, saved
from tests.support.waiting import eventually

PNG = saved(COLOUR, "PNG", dpi=(150, 150))


def stays_idle(scanner):
    presses = []
    for _ in range(3):
        presses.append(scanner.pressed())
        time.sleep(folder.SETTLE_SECONDS)
    return not any(presses)


def test_each_dropped_file_is_one_scan_and_is_not_kept(tmp_path):
    scanner = FolderScanner(tmp_path)
    for _ in range(2):
        (tmp_path / "hand.PNG").write_bytes(PNG)
        eventually(scanner.pressed)
        scan = scanner.scan()
        assert np.array_equal(scan.pixels, COLOUR)
        assert scan.dpi == 150
        assert not any(tmp_path.iterdir())
    assert not scanner.scan().pixels.any()


def test_a_half_written_file_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "PATIENCE_SECONDS", 60)
    scanner = FolderScanner(tmp_path)
    (tmp_path / "hand.png").write_bytes(PNG[:90])
    assert stays_idle(scanner)
    (tmp_path / "hand.png").write_bytes(PNG)
    eventually(scanner.pressed)
    assert np.array_equal(scanner.scan().pixels, COLOUR)


def test_a_file_that_stays_damaged_is_reported_once(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "PATIENCE_SECONDS", 0.1)
    scanner = FolderScanner(tmp_path)
    (tmp_path / "hand.png").write_bytes(PNG[:90])
    eventually(scanner.pressed)
    with pytest.raises(BadImage, match="truncated"):
        scanner.scan()
    assert not any(tmp_path.iterdir())


def test_earlier_and_foreign_files_are_left_alone(tmp_path):
    (tmp_path / "holiday.png").write_bytes(PNG)
    scanner = FolderScanner(tmp_path)
    for name in ("notes.txt", ".hidden.png", "hand.png.part"):
        (tmp_path / name).write_bytes(PNG)
    assert stays_idle(scanner)
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize("name", ["left.png", "left.png.part"])
@pytest.mark.parametrize(
    "disturb",
    [
        lambda file: file.chmod(0o640),
        lambda file: file.touch(),
        lambda file: file.rename(file.with_name("renamed.png")),
        lambda file: file.with_name("linked.png").hardlink_to(file),
    ],
)
def test_an_earlier_file_stays_earlier_until_it_holds_another_picture(tmp_path, monkeypatch, name, disturb):
    monkeypatch.setattr(folder, "SETTLE_SECONDS", 0)
    (tmp_path / name).write_bytes(saved(COLOUR, "BMP"))
    scanner = FolderScanner(tmp_path)
    time.sleep(0.01)  # for the file's time to differ
    disturb(tmp_path / name)
    assert stays_idle(scanner)
    (tmp_path / "left.png").write_bytes(saved(COLOUR[::-1], "BMP"))  # of the same size
    eventually(scanner.pressed)
    assert np.array_equal(scanner.scan().pixels, COLOUR[::-1])


def test_a_stale_scan_is_dropped_but_pictures_from_before_the_start_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "STALE_SECONDS", 0)
    inbox, share = tmp_path / "inbox", tmp_path / "share"
    inbox.mkdir()
    share.mkdir()
    (share / "holiday.png").write_bytes(PNG)
    time.sleep(2 * folder.TICK_SECONDS)
    scanner = FolderScanner(inbox)
    share.replace(inbox)
    assert stays_idle(scanner)
    (inbox / "holiday.png").chmod(0o640)
    (inbox / "hand.png").write_bytes(PNG)
    assert stays_idle(scanner)
    assert [file.name for file in inbox.iterdir()] == ["holiday.png"]


def test_a_missing_folder_is_a_fault_until_it_appears(tmp_path):
    scanner = FolderScanner(tmp_path / "inbox")
    with pytest.raises(DeviceError, match="missing"):
        scanner.pressed()
    (tmp_path / "inbox").mkdir()
    assert scanner.open().has_button
