"""LCUS USB relay boards. They report nothing, and stay on until told otherwise."""

import time
from dataclasses import dataclass

from serial import Serial

from drivers.outputs.output import Delivery
from drivers.outputs.relay import Relay
from drivers.outputs.settings import Abilities, SerialSettings, Terminal

START = 0xA0
GAP_SECONDS = 0.02  # keeps two commands from reaching the board as one


def command(channel: int, on: bool) -> bytes:
    return bytes([START, channel, on, (START + channel + on) % 256])


@dataclass(frozen=True)
class LcusBoard:
    channel: int = 1

    def check(self, port: Serial) -> None:
        """There is nothing to set up."""

    def switch_on(self, port: Serial, seconds: float) -> Delivery:
        return self._send(port, on=True)

    def switch_off(self, port: Serial) -> Delivery:
        return self._send(port, on=False)

    def read_inputs(self, port: Serial) -> frozenset[int]:
        port.reset_input_buffer()  # fails once the board is unplugged, which is all that can be learnt
        return frozenset()

    def _send(self, port: Serial, on: bool) -> Delivery:
        port.write(command(self.channel, on))
        time.sleep(GAP_SECONDS)
        return Delivery.UNCONFIRMED


class LcusSettings(SerialSettings):
    label = "LCUS board"
    can = Abilities()

    channel: Terminal = 1

    def make(self) -> Relay:
        return Relay(LcusBoard(self.channel), self.port, self.baud)

    @property
    def when_well(self) -> str:
        return f"{self.port} is open; this board cannot answer, so try `hand-kiosk open`"
