"""Waveshare Modbus RTU relay boards. They time a pulse themselves, so the door relocks if the host dies.

The pulse is a coil write with a value that standard Modbus libraries cannot send, hence the framing here.
"""

import struct
import time
from dataclasses import dataclass

from pydantic import Field, field_validator
from serial import Serial

from drivers.errors import DeviceError
from drivers.outputs.output import Delivery
from drivers.outputs.relay import Relay
from drivers.outputs.serial_port import CHECK_CABLE
from drivers.outputs.settings import Abilities, OutputSettings, SerialSettings, Terminal

READ_COILS, READ_INPUTS, READ_REGISTERS, WRITE_COIL = 1, 2, 3, 5
REFUSED = 0x80  # added to the function code in a reply
REFUSAL_BYTES = 5
PULSE_COILS = 0x0200  # on now, off later. Never 0x0400, which is off now and ON later.
PULSE_TICK_SECONDS = 0.1
MODE_REGISTERS = 0x1000
FRAME_GAP_CHARACTERS = 4  # Modbus RTU separates frames by at least 3.5 characters of silence
BITS_PER_CHARACTER = 11


class BoardRefusal(DeviceError):
    """The board understood a request, and does not offer it."""


def with_crc(body: bytes) -> bytes:
    crc = 0xFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ 0xA001 if crc & 1 else crc >> 1
    return body + crc.to_bytes(2, "little")


def request(address: int, function: int, start: int, value: int) -> bytes:
    return with_crc(struct.pack(">BBHH", address, function, start, value))


def reply_head(sent: bytes) -> tuple[bytes, int]:
    """How a good reply begins, and how many bytes of data follow. A write is echoed."""
    if sent[1] == WRITE_COIL:
        return sent[:-2], 0
    count = int.from_bytes(sent[4:6])
    size = 2 * count if sent[1] == READ_REGISTERS else (count + 7) // 8
    return sent[:2] + bytes([size]), size


def parse_reply(sent: bytes, reply: bytes) -> bytes:
    """The data in the reply to `sent`."""
    if not reply:
        raise DeviceError(f"The relay board did not answer at address {sent[0]}. {CHECK_CABLE}")
    body, (head, size) = reply[:-2], reply_head(sent)
    if reply == with_crc(body):
        if body.startswith(head) and len(body) == len(head) + size:
            return body[len(head) :]
        if body[:-1] == bytes([sent[0], sent[1] | REFUSED]):
            what = "has no inputs" if sent[1] == READ_INPUTS else "refused a command"
            raise BoardRefusal(
                f"The relay board {what} (Modbus error {body[-1]}). Check [relay] and the model."
            )
    raise DeviceError(f"The relay board's reply is garbled. Check relay.baud. {CHECK_CABLE}")


@dataclass(frozen=True)
class ModbusBoard:
    """Reads stop at the last channel or input in use: a smaller board may refuse a read of all eight."""

    address: int = 1
    channel: int = 1
    last_input: int = 0

    def check(self, port: Serial) -> None:
        try:
            modes = self._ask(port, READ_REGISTERS, MODE_REGISTERS, self.channel)
        except BoardRefusal:  # a board without inputs has no modes
            return
        if mode := int.from_bytes(modes[-2:]):
            raise DeviceError(
                f"Relay channel {self.channel} is in mode {mode}, in which an input switches it. "
                "Set it to mode 0 (normal) with the maker's tool."
            )

    def switch_on(self, port: Serial, seconds: float) -> Delivery:
        ticks = max(1, round(seconds / PULSE_TICK_SECONDS))
        sent_at = time.monotonic()
        self._ask(port, WRITE_COIL, PULSE_COILS + self.channel - 1, ticks)
        if self._is_on(port):
            return Delivery.CONFIRMED
        if time.monotonic() - sent_at >= ticks * PULSE_TICK_SECONDS:  # over before it could be read back
            return Delivery.UNCONFIRMED
        raise DeviceError(
            f"Relay channel {self.channel} did not switch on. Check the board's model and mode."
        )

    def switch_off(self, port: Serial) -> Delivery:
        self._ask(port, WRITE_COIL, self.channel - 1, 0)
        if self._is_on(port):
            raise DeviceError(
                f"Relay channel {self.channel} did not switch off, so the door may be unlocked. "
                "Set the channel to mode 0 (normal) with the maker's tool, or replace the board."
            )
        return Delivery.CONFIRMED

    def read_inputs(self, port: Serial) -> frozenset[int]:
        if self.last_input:
            return self._read_bits(port, READ_INPUTS, self.last_input)
        self._is_on(port)  # only to learn that the board still answers
        return frozenset()

    def _is_on(self, port: Serial) -> bool:
        return self.channel in self._read_bits(port, READ_COILS, self.channel)

    def _read_bits(self, port: Serial, function: int, count: int) -> frozenset[int]:
        [bits] = self._ask(port, function, 0, count)
        return frozenset(index + 1 for index in range(count) if bits >> index & 1)

    def _ask(self, port: Serial, function: int, start: int, value: int) -> bytes:
        sent = request(self.address, function, start, value)
        time.sleep(FRAME_GAP_CHARACTERS * BITS_PER_CHARACTER / port.baudrate)
        port.reset_input_buffer()
        port.write(sent)
        reply = port.read(REFUSAL_BYTES)
        if len(reply) == REFUSAL_BYTES and not reply[1] & REFUSED:
            head, size = reply_head(sent)
            reply += port.read(len(head) + size + 2 - REFUSAL_BYTES)
        return parse_reply(sent, reply)


class BoardSettings(OutputSettings):
    """Of the board itself, whichever port it is on."""

    can = Abilities(time_pulse=True, read_inputs=True)

    address: int = Field(default=1, ge=0, le=247)
    channel: Terminal = 1

    @field_validator("address")
    @classmethod
    def _one_board(cls, address: int) -> int:
        if not address:
            raise ValueError("0 would switch every Modbus board on the line; use the board's own")
        return address

    @property
    def board(self) -> ModbusBoard:
        return ModbusBoard(self.address, self.channel, max(self.inputs, default=0))


class ModbusSettings(BoardSettings, SerialSettings):
    label = "Modbus board"

    def make(self) -> Relay:
        return Relay(self.board, self.port, self.baud)

    @property
    def when_well(self) -> str:
        return f"the board on {self.port} answers"
