import asyncio
import os
import select
import threading
import tty
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymodbus.server import ModbusSerialServer
from pymodbus.simulator import DataType, SimData, SimDevice

from drivers.errors import DeviceError
from drivers.outputs import modbus
from drivers.outputs.lcus import LcusBoard
from drivers.outputs.modbus import ModbusBoard, parse_reply, request, with_crc
from drivers.outputs.osdp_session import is_secure_reply
from drivers.outputs.output import Delivery
from drivers.outputs.relay import Relay
from drivers.outputs.serial_port import open_port
from drivers.simulators.twins import LcusTwin, ModbusTwin
from kiosk.settings.sections import Settings
from tests.support.waiting import eventually

fuzz = settings(derandomize=True, deadline=None, database=None, max_examples=150)
REQUESTS = [request(1, 5, 0x200, 30), request(1, 1, 0, 8), request(1, 2, 0, 8), request(1, 3, 0x1000, 8)]


def made(**keys):
    return Settings(relay=keys).relay.make()


@pytest.fixture(params=["modbus", "lcus"])
def any_board(request, tmp_path):
    twin_type = ModbusTwin if request.param == "modbus" else LcusTwin
    with (
        twin_type(tmp_path / "relay") as twin,
        closing(made(driver=request.param, port=twin.port, channel=2, baud=115200)) as relay,
    ):
        yield twin, relay


@pytest.fixture
def board(tmp_path):
    with (
        ModbusTwin(tmp_path / "relay") as twin,
        closing(Relay(ModbusBoard(last_input=8), twin.port)) as relay,
    ):
        yield twin, relay


def test_modbus_frames_are_the_makers(board):
    twin, relay = board
    assert relay.grant(3).delivery is Delivery.CONFIRMED
    relay.poll()
    off, coils, modes = "010500000000cdca", "010100000001fdca", "01031000000180ca"
    pulse, inputs = "01050200001e4c7a", "01020000000879cc"
    assert [frame.hex() for frame in twin.frames] == [off, coils, modes, pulse, coils, inputs]


def test_lcus_frames_are_the_makers_and_claim_no_confirmation(tmp_path):
    with LcusTwin(tmp_path / "relay") as twin, closing(Relay(LcusBoard(), twin.port)) as relay:
        assert relay.grant(3).delivery is Delivery.UNCONFIRMED
        eventually(lambda: [frame.hex() for frame in twin.frames] == ["a00100a1", "a00101a2"])


def test_a_grant_switches_its_own_channel_until_locked(any_board):
    twin, relay = any_board
    relay.grant(60)
    eventually(lambda: twin.unlocked)
    relay.lock()
    eventually(lambda: not twin.unlocked)
    assert [pulse.channel for pulse in twin.pulses] == [2]


def test_the_modbus_board_relocks_without_its_host(board):
    twin, relay = board
    relay.grant(0.3)
    relay.close()
    eventually(lambda: not twin.unlocked)
    assert [pulse.seconds for pulse in twin.pulses] == [pytest.approx(0.3)]


def test_fifty_starts_and_reconnects_never_unlock(any_board):
    twin, relay = any_board
    for turn in range(50):
        relay.poll()
        eventually(lambda: twin.frames)
        twin.frames.clear()
        if turn % 2:
            relay.close()
        else:
            twin.unplug()
            with pytest.raises(DeviceError, match="was lost"):
                relay.poll()
            twin.plug()
    assert twin.pulses == []


def test_a_board_unplugged_in_mid_pulse_is_locked_once_it_is_back(any_board):
    twin, relay = any_board
    relay.grant(60)
    eventually(lambda: twin.unlocked)
    twin.unplug()
    assert relay.lock().delivery is Delivery.FAILED
    assert "does not exist" in relay.grant(60).detail
    twin.plug()
    relay.poll()
    eventually(lambda: not twin.unlocked)
    assert len(twin.pulses) == 1


@pytest.mark.parametrize(("fault", "message"), [("silent", "did not answer"), ("garbled", "garbled")])
def test_a_failed_grant_leaves_the_door_locked(board, fault, message):
    twin, relay = board
    relay.poll()
    setattr(twin, fault, True)
    answer = relay.grant(60)
    assert answer.delivery is Delivery.FAILED
    assert message in answer.detail
    eventually(lambda: not twin.unlocked)
    setattr(twin, fault, False)
    assert relay.grant(60).delivery is Delivery.CONFIRMED


def test_an_echo_is_not_believed(board):
    twin, relay = board
    relay.poll()
    twin.mode = 1
    assert "did not switch on" in relay.grant(60).detail
    with pytest.raises(DeviceError, match="mode 1"):
        relay.poll()
    twin.mode = 0
    relay.grant(60)
    twin.mode = 1
    assert "did not switch off" in relay.lock().detail


def test_inputs(board):
    twin, relay = board
    assert relay.poll() == set()
    twin.inputs = {1, 3, 8}
    assert relay.poll() == {1, 3, 8}


@pytest.mark.parametrize("channels", [1, 4])
def test_a_small_board_is_asked_only_for_what_it_has(tmp_path, channels):
    with (
        ModbusTwin(tmp_path / "relay", channels=channels) as twin,
        closing(made(driver="modbus", port=twin.port, channel=channels, contact_input=channels)) as relay,
    ):
        twin.inputs = {channels}
        assert relay.grant(60).delivery is Delivery.CONFIRMED
        assert relay.poll() == {channels}
        twin.mode = 2
        relay.close()
        twin.pulses = []
        assert "mode 2" in relay.grant(60).detail


def test_a_port_has_one_owner(board):
    twin, relay = board
    relay.poll()
    assert "in use" in Relay(ModbusBoard(), twin.port).lock().detail


def test_the_virtual_relay_and_none():
    with closing(made(driver="virtual", address=7)) as relay:
        assert relay.grant(2).delivery is Delivery.CONFIRMED
        assert [pulse.timer for pulse in relay.twin.pulses] == [2]
    assert made().grant(2).delivery is Delivery.FAILED


@pytest.fixture
def null_modem():
    """The names of two serial ports that are wired to each other."""
    ptys, done = [os.openpty(), os.openpty()], threading.Event()
    other = {ptys[0][0]: ptys[1][0], ptys[1][0]: ptys[0][0]}

    def carry():
        while not done.is_set():
            for end in select.select(list(other), [], [], 0.02)[0]:
                os.write(other[end], os.read(end, 256))

    for _, port in ptys:
        tty.setraw(port)
    wire = threading.Thread(target=carry)
    wire.start()
    yield [os.ttyname(port) for _, port in ptys]
    done.set()
    wire.join()
    for end in (*ptys[0], *ptys[1]):
        os.close(end)


def test_pymodbus_understands_the_standard_frames(null_modem):
    def bits(*values):
        return [SimData(0, values=[*values, *[False] * (16 - len(values))], datatype=DataType.BITS)]

    def as_host():
        board = ModbusBoard(address=9, channel=2, last_input=8)
        with open_port(null_modem[0], 9600, timeout=5) as port:
            assert board._is_on(port)
            assert board.switch_off(port) is Delivery.CONFIRMED
            assert board.read_inputs(port) == {1, 4}
            board.check(port)
            with pytest.raises(DeviceError, match="mode 2"):
                ModbusBoard(address=9, channel=3).check(port)
            with pytest.raises(modbus.BoardRefusal):
                board.switch_on(port, 3)  # the timed pulse is the maker's own

    async def as_board():
        modes = [SimData(modbus.MODE_REGISTERS, values=[0, 0, 2, 0, 0, 0, 0, 0], datatype=DataType.REGISTERS)]
        device = SimDevice(9, simdata=(bits(False, True), bits(True, False, False, True), modes, modes))
        server = ModbusSerialServer(device, port=null_modem[1], baudrate=9600)
        await server.serve_forever(background=True)
        try:
            await asyncio.to_thread(as_host)
        finally:
            await server.shutdown()

    asyncio.run(as_board())


@fuzz
@given(st.sampled_from(REQUESTS), st.binary(max_size=24), st.integers(0, 6), st.booleans())
def test_any_reply_is_the_expected_data_or_a_device_error(sent, noise, echoed, sealed):
    reply = sent[:echoed] + noise
    reply = with_crc(reply) if sealed else reply
    is_secure_reply(reply)
    with suppress(DeviceError):
        data = parse_reply(sent, reply)
        assert reply == (sent if sent[1] == 5 else with_crc(sent[:2] + bytes([len(data)]) + data))
        assert len(data) == {5: 0, 1: 1, 2: 1, 3: 16}[sent[1]]


def test_no_flipped_bit_or_short_reply_passes():
    sent, good = REQUESTS[1], with_crc(bytes([1, 1, 1, 0b101]))
    assert parse_reply(sent, good) == b"\x05"
    flipped = [(int.from_bytes(good) ^ 1 << bit).to_bytes(len(good)) for bit in range(8 * len(good))]
    for reply in flipped + [good[:size] for size in range(len(good))]:
        with pytest.raises(DeviceError):
            parse_reply(sent, reply)
