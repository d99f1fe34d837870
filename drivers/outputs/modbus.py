"""Waveshare Modbus RTU relay boards. They time a pulse themselves, so the door relocks if the host dies.

The pulse is a coil write with a value that standard Modbus libraries cannot send, hence the framing here.
"""

import struct
import time
from dataclasses import dataclass

from serial import Serial

from drivers.errors import DeviceError
from drivers.outputs.output import Delivery
from drivers.outputs.serial_port import CHECK_CABLE

READ_COILS, READ_INPUTS, READ_REGISTERS, WRITE_COIL = 1, 2, 3, 5
REFUSED = 0x80  # added to the function code in a reply
REFUSAL_BYTES = 5
PULSE_COILS = 0x0200  # on now, off later. Never 0x0400, which is off now and ON later.
PULSE_TICK_SECONDS = 0.1
MODE_REGISTERS = 0x1000
CHANNELS = 8
FRAME_GAP_CHARACTERS = 4  # Modbus RTU separates frames by at least 3.5 characters of silence
BITS_PER_CHARACTER = 11
REPLY_DATA_BYTES = {READ_COILS: 1, READ_INPUTS: 1, READ_REGISTERS: 2 * CHANNELS}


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
    size = REPLY_DATA_BYTES[sent[1]]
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
    address: int = 1
    channel: int = 1
    has_inputs: bool = False

    def check(self, port: Serial) -> None:
        try:
            modes = self._ask(port, READ_REGISTERS, MODE_REGISTERS, CHANNELS)
        except BoardRefusal:  # a board without inputs has no modes
            return
        if mode := struct.unpack(f">{CHANNELS}H", modes)[self.channel - 1]:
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
        if self.has_inputs:
            return self._read_bits(port, READ_INPUTS)
        self._is_on(port)  # only to learn that the board still answers
        return frozenset()

    def _is_on(self, port: Serial) -> bool:
        return self.channel in self._read_bits(port, READ_COILS)

    def _read_bits(self, port: Serial, function: int) -> frozenset[int]:
        [bits] = self._ask(port, function, 0, CHANNELS)
        return frozenset(index + 1 for index in range(CHANNELS) if bits >> index & 1)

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
