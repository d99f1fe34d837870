"""The daemon as a reader on the line of libosdp's own control panel."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from enrollment.people import people
from tests.support.harness import ACTOR, Site, hand, until

pytest.importorskip("osdp", reason="needs the osdp extra")

from tests.support.panel import KEY, Panel

CARD = 18 * 65536 + 4321


def reader(folder, key):
    site = Site(folder, relay={"driver": "osdp", "port": folder / "line"})
    (folder / "osdp.key").write_text(key.hex())
    return site


def test_the_panel_gets_a_members_card_and_nobody_elses(tmp_path):
    with reader(tmp_path, KEY) as site, Panel(tmp_path / "line") as panel:
        people.edit(site.store, ACTOR, site.enroll(1).key, card=CARD)
        site.enroll(2)
        site.start()
        panel.restart()
        panel.call_until(lambda: not site.faults())
        assert site.present(hand(3, 5)).kind == "no_match"
        assert site.attempt(site.present(hand(2, 5))) == ["granted", "relay_failed"]  # they have no card
        assert site.attempt(site.present(hand(1, 5))) == ["granted", "relay_confirmed"]
        [(bits, number)] = until(lambda: panel.cards)
        assert (bits, number >> 1 & 0xFFFFFF) == (26, CARD)
        assert site.stop() == 0


def test_under_a_wrong_key_nothing_is_sent_or_logged_as_sent(tmp_path):
    with reader(tmp_path, KEY[::-1]) as site, Panel(tmp_path / "line") as panel, site.in_process():
        people.edit(site.store, ACTOR, site.enroll(1).key, card=CARD)
        outcome = site.present(hand(1, 5))
        assert (site.attempt(outcome), panel.cards) == (["out_of_service"], [])
        assert "secure channel" in outcome.detail


def test_a_panel_that_makes_its_own_key_is_paired_once(tmp_path):
    site, file = reader(tmp_path, KEY[::-1]), tmp_path / "osdp.key"
    assert "add --replace" in site.cli("pair").stderr
    with Panel(tmp_path / "line", gives_key=True) as panel, ThreadPoolExecutor() as beside:
        pairing = beside.submit(site.cli, "pair", "--replace")
        panel.call_until(pairing.done)
        assert (pairing.result().exit_code, file.read_text()) == (0, KEY.hex() + "\n")
        assert file.stat().st_mode & 0o777 == 0o600 and KEY.hex() not in pairing.result().output

        with closing(site.settings.relay.make()) as output:
            panel.restart()
            panel.call_until(lambda: output.poll() == frozenset() and panel.control.is_online(1))
            assert output.grant(3, CARD).delivery == "confirmed"


def test_pairing_that_comes_to_nothing_keeps_the_old_key(tmp_path):
    site = reader(tmp_path, KEY[::-1])
    with Panel(tmp_path / "line"):  # it has a key, and gives it to nobody
        assert "sent no key" in site.cli("pair", "--replace", "--seconds", 1).stderr
    assert (tmp_path / "osdp.key").read_text() == KEY[::-1].hex()
    site.configure(relay={"driver": "modbus"})
    assert "needs no pairing" in site.cli("pair").stderr
