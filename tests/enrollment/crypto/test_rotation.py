import shutil
from dataclasses import replace

import pytest

from enrollment.access import lockdown
from enrollment.db.store import rotate_key
from enrollment.errors import SiteError
from tests.support.sites import ACTOR, tamper


@pytest.fixture
def other_computer(site, store, tmp_path):
    return replace(site, key_file=shutil.copy(site.key_file, tmp_path / "side.key"))


def test_a_running_door_takes_over_a_key_that_was_rotated_at_another(site, store, other_computer):
    stolen = other_computer.key_file.read_bytes()
    with other_computer.open("side") as daemon:
        for _ in range(2):
            rotate_key(store, ACTOR)
            assert not lockdown.is_on(daemon)
        with other_computer.open("side") as command:
            lockdown.switch(command, ACTOR, True)
        assert lockdown.is_on(daemon)
    assert other_computer.key_file.read_bytes() == site.key_file.read_bytes()

    other_computer.key_file.write_bytes(stolen)
    with pytest.raises(SiteError, match="wrong key"):
        other_computer.open()


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_key_handed_over_by_someone_without_the_data_key_is_not_taken(store, other_computer, caplog):
    before = other_computer.key_file.read_bytes()
    with other_computer.open("side") as daemon:
        rotate_key(store, ACTOR)
        tamper(store, "UPDATE site SET handed_key = randomblob(60)")
        assert not lockdown.is_on(daemon)
    assert other_computer.key_file.read_bytes() == before
    assert "Copy the newest key file" in caplog.text
