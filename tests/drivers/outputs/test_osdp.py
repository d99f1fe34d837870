from contextlib import closing

import osdp
import pytest

from drivers.errors import DeviceError
from drivers.outputs.osdp_reader import PUBLIC_KEY, OsdpReader, read_key, wiegand
from drivers.outputs.output import Delivery
from tests.support.panel import KEY, Panel
from tests.support.waiting import eventually

CARD = 21 * 65536 + 15890
ON_THE_WIRE = (26, 0b1_00010101_0011111000010010_0)  # parity, facility 21, number 15890, parity


@pytest.fixture
def port(tmp_path):
    return tmp_path / "rs485"


@pytest.fixture
def reader(tmp_path, port):
    (tmp_path / "osdp.key").write_text(KEY.hex() + "\n")
    with closing(OsdpReader(port, 9600, 1, tmp_path / "osdp.key")) as reader:
        yield reader


def connect(reader, panel):
    panel.call_until(lambda: reader.poll() == frozenset() and panel.control.is_online(1))


def test_the_panel_gets_each_card_once_and_nothing_else(reader, port):
    with Panel(port) as panel:
        connect(reader, panel)
        reader.lock()
        assert reader.grant(3).delivery is Delivery.FAILED
        assert "26 bits" in reader.grant(3, 2**24).detail
        for count in (1, 2):
            assert reader.grant(3, CARD).delivery is Delivery.CONFIRMED
            assert panel.cards == [ON_THE_WIRE] * count


def test_nothing_is_delivered_or_claimed_under_a_wrong_key(reader, port):
    with Panel(port, key=bytes(range(16))) as panel:
        with pytest.raises(DeviceError, match="no secure channel"):
            eventually(lambda: reader.poll() == frozenset(), seconds=1.5)
        assert reader.grant(3, CARD).delivery is Delivery.FAILED
        assert panel.cards == []


@pytest.mark.parametrize(
    ("fault", "delivery"), [("mute", Delivery.FAILED), ("deaf_to_cards", Delivery.UNCONFIRMED)]
)
def test_a_card_that_did_not_arrive_is_not_confirmed_and_never_comes_later(reader, port, fault, delivery):
    with Panel(port) as panel:
        connect(reader, panel)
        setattr(panel, fault, True)
        if panel.mute:
            eventually(lambda: panel.lost_commands)
        assert reader.grant(3, 1).delivery is delivery
        panel.restart()
        connect(reader, panel)
        assert reader.grant(3, CARD).delivery is Delivery.CONFIRMED
        assert panel.cards == [ON_THE_WIRE]


def test_the_adapter_may_come_and_go(reader, port):
    assert "does not exist" in reader.grant(3, 1).detail
    for _ in range(2):
        with Panel(port) as panel:
            connect(reader, panel)
            assert reader.grant(3, CARD).delivery is Delivery.CONFIRMED
            assert panel.cards == [ON_THE_WIRE]
        eventually(lambda: "does not exist" in reader.grant(3, 1).detail)


def test_the_panel_may_sound_the_buzzer_but_not_change_the_key(reader, port):
    outcomes = []
    with Panel(port) as panel:
        connect(reader, panel)
        panel.control.set_command_completion_handler(
            lambda _address, _command, status: outcomes.append(status)
        )
        panel.control.submit_command(1, osdp.commands.Buzzer(on_count=1, off_count=1, rep_count=1))
        panel.control.submit_command(1, osdp.commands.Keyset(data=bytes(range(16))))
        eventually(lambda: len(outcomes) == 2)
    assert outcomes == [osdp.CompletionStatus.Ok, osdp.CompletionStatus.Failed]


@pytest.mark.parametrize(("bits", "half"), [(26, 13), (34, 17), (37, 19)])
@pytest.mark.parametrize("card", [0, 1, CARD, 2**17, 2**24 - 1])
def test_wiegand_parity(card, bits, half):
    sent = "".join(f"{byte:08b}" for byte in wiegand(card, bits))[:bits]
    assert int(sent[1:-1], 2) == card
    assert (sent[:half].count("1") % 2, sent[-half:].count("1") % 2) == (0, 1)


@pytest.mark.parametrize("text", ["", "secret", "0011", PUBLIC_KEY.hex()])
def test_a_bad_or_public_key_is_refused(tmp_path, text):
    (tmp_path / "key").write_text(text)
    with pytest.raises(DeviceError, match="32 hexadecimal digits"):
        read_key(tmp_path / "key")
