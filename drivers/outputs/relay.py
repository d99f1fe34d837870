"""A relay board on a serial port: connecting, failing and reconnecting, whatever its protocol."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from serial import Serial

from drivers.errors import DeviceError
from drivers.outputs.output import Answer, Delivery
from drivers.outputs.serial_port import open_port, port_errors


class Board(Protocol):
    """One make of board. Each method raises `DeviceError` on a wrong reply."""

    def check(self, port: Serial) -> None:
        """Make sure that the board is set up to obey."""

    def switch_on(self, port: Serial, seconds: float) -> Delivery: ...

    def switch_off(self, port: Serial) -> Delivery: ...

    def read_inputs(self, port: Serial) -> frozenset[int]: ...


class Relay:
    """An `Output`. Any fault drops the connection, so the next call that reaches the board locks it."""

    def __init__(self, board: Board, path: Path, baud: int = 9600) -> None:
        self._board = board
        self._path = path
        self._baud = baud
        self._port: Serial | None = None

    def grant(self, seconds: float, card: int | None = None) -> Answer:
        try:
            with self._connection() as port:
                return Answer(self._board.switch_on(port, seconds))
        except DeviceError as error:
            self.lock()  # the command may have arrived though its reply did not
            return Answer(Delivery.FAILED, str(error))

    def lock(self) -> Answer:
        try:
            with self._connection() as port:
                return Answer(self._board.switch_off(port))
        except DeviceError as error:
            return Answer(Delivery.FAILED, str(error))

    def poll(self) -> frozenset[int]:
        with self._connection() as port:
            return self._board.read_inputs(port)

    def close(self) -> None:
        self._disconnect()

    def _disconnect(self) -> None:
        port, self._port = self._port, None
        if port:
            with suppress(OSError):
                port.close()

    @contextmanager
    def _connection(self) -> Iterator[Serial]:
        try:
            with port_errors(self._path):
                if not self._port:
                    self._port = open_port(self._path, self._baud)
                    self._board.switch_off(self._port)
                    self._board.check(self._port)
                yield self._port
        except DeviceError:
            self._disconnect()  # a lost adapter that is still held open comes back under another name
            raise
