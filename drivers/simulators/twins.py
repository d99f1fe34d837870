"""Virtual relay boards on pseudo-terminals, for demonstrations and tests. The real drivers talk to them."""

import os
import select
import struct
import threading
import time
import tty
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from drivers.outputs import lcus, modbus

WAKE_SECONDS = 0.02  # how soon a twin notices that it was unplugged
COIL_ON = 0xFF00
ILLEGAL_FUNCTION, ILLEGAL_ADDRESS = 1, 2


@dataclass(frozen=True)
class Pulse:
    """Times are `time.monotonic()`."""

    channel: int
    start: float
    end: float = float("inf")
    timer: float | None = None  # the length that the board was asked to time, in seconds

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Twin(ABC):
    """A board whose port is the symbolic link `port`, plugged in for the length of a `with` block.

    Unplugging leaves the relays as they are, like a board with its own power supply: the worse case.
    """

    frame_bytes: int

    def __init__(self, port: Path) -> None:
        self.port = port
        self.frames: list[bytes] = []  # every valid command heard
        self.pulses: list[Pulse] = []
        self.silent = False  # hears nothing and says nothing
        self.garbled = False  # obeys, but its replies are damaged
        self._unplugged = threading.Event()
        self._thread: threading.Thread | None = None

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    @property
    def unlocked(self) -> bool:
        return bool(self._channels_on())

    def plug(self) -> None:
        if self._thread:
            return
        board_end, host_end = os.openpty()
        tty.setraw(host_end)
        os.set_blocking(board_end, False)
        self.port.symlink_to(os.ttyname(host_end))
        self._unplugged.clear()
        self._thread = threading.Thread(target=self._serve, args=(board_end, host_end), daemon=True)
        self._thread.start()

    def unplug(self) -> None:
        if self._thread:
            self.port.unlink(missing_ok=True)
            self._unplugged.set()
            self._thread.join()
            self._thread = None

    @abstractmethod
    def _valid(self, frame: bytes) -> bool: ...

    @abstractmethod
    def _obey(self, frame: bytes) -> bytes:
        """Act on a command, and return the reply."""

    def _serve(self, board_end: int, host_end: int) -> None:
        heard = b""
        while not self._unplugged.is_set():
            if select.select([board_end], [], [], WAKE_SECONDS)[0]:
                heard += os.read(board_end, 4096)
            if self.silent:
                heard = b""
            while len(frame := heard[: self.frame_bytes]) == self.frame_bytes:
                if not self._valid(frame):
                    heard = heard[1:]
                    continue
                heard = heard[self.frame_bytes :]
                reply = self._obey(frame)
                self.frames.append(frame)
                with suppress(BlockingIOError):  # nobody is reading
                    os.write(board_end, bytes(byte ^ 0x55 for byte in reply) if self.garbled else reply)
        os.close(board_end)
        os.close(host_end)

    def _channels_on(self) -> set[int]:
        now = time.monotonic()
        return {pulse.channel for pulse in self.pulses if pulse.end > now}

    def _switch(self, channel: int, on: bool, timer: float | None = None) -> None:
        """Every command to switch on is a pulse of its own, so that none can hide inside another."""
        now = time.monotonic()
        pulses = [replace(p, end=now) if p.channel == channel and p.end > now else p for p in self.pulses]
        if on:
            pulses.append(Pulse(channel, now, now + (timer or float("inf")), timer))
        self.pulses = pulses


class LcusTwin(Twin):
    frame_bytes = 4

    def _valid(self, frame: bytes) -> bool:
        return frame == lcus.command(frame[1], bool(frame[2]))

    def _obey(self, frame: bytes) -> bytes:
        self._switch(frame[1], bool(frame[2]))
        return b""


class ModbusTwin(Twin):
    frame_bytes = 8

    def __init__(self, port: Path, address: int = 1, channels: int = 8) -> None:
        super().__init__(port)
        self.address = address
        self.channels = channels
        self.inputs: set[int] = set()  # the closed ones, numbered from 1
        self.mode = 0  # in any other mode, commands are echoed and ignored

    def _valid(self, frame: bytes) -> bool:
        return frame[0] == self.address and frame == modbus.with_crc(frame[:-2])

    def _obey(self, frame: bytes) -> bytes:
        function, start, value = struct.unpack(">xBHHxx", frame)
        if function == modbus.WRITE_COIL:
            bank, index = start & 0xFF00, start & 0xFF
            if bank not in (0, modbus.PULSE_COILS) or index >= self.channels:
                return self._refusal(function, ILLEGAL_ADDRESS)
            if not self.mode:
                timer = round(value * modbus.PULSE_TICK_SECONDS, 1) if bank else None
                self._switch(index + 1, bool(timer) or value == COIL_ON, timer)
            return frame
        if (start & 0xFF) + value > self.channels:
            return self._refusal(function, ILLEGAL_ADDRESS)
        if function == modbus.READ_REGISTERS:
            data = self.mode.to_bytes(2) * value
        elif function in (modbus.READ_COILS, modbus.READ_INPUTS):
            closed = self._channels_on() if function == modbus.READ_COILS else self.inputs.copy()
            data = bytes([sum(1 << number - 1 for number in closed if number <= value)])
        else:
            return self._refusal(function, ILLEGAL_FUNCTION)
        return modbus.with_crc(bytes([self.address, function, len(data)]) + data)

    def _refusal(self, function: int, code: int) -> bytes:
        return modbus.with_crc(bytes([self.address, function | modbus.REFUSED, code]))
