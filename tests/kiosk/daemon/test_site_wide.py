"""What is done at one door, but holds for the whole site."""

import shutil

from enrollment.privacy import retention
from tests.support.harness import Site, until


def test_a_door_follows_anothers_new_key_and_says_that_their_retention_differs(tmp_path):
    with Site(tmp_path / "front") as front:
        shared = front.settings.store
        store = {"url": shared.url, "key_file": shutil.copy(shared.key_file, tmp_path / "side.key")}
        front.add_with_pin("1")
        retention.run(front.store, retention.Policy(event_days=3650))
        with Site(tmp_path / "side", store=store, door={"name": "side"}) as side, side.in_process() as door:
            assert "'main'" in until(lambda: door.health().warnings.get("retention"))
            assert front.cli("key", "rotate").exit_code == 0
            until(lambda: store["key_file"].read_text() == shared.key_file.read_text())
            assert door.submit_pin("1", "482913").opened
            assert side.cli("lockdown", "on").exit_code == 0
            assert door.submit_pin("1", "482913").reason == "lockdown"
