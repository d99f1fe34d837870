"""The Modbus driver with a twin of its own, for trying a site that has no board yet."""

import tempfile
from pathlib import Path

from drivers.outputs.modbus import BoardSettings, ModbusBoard
from drivers.outputs.relay import Relay
from drivers.simulators.twins import ModbusTwin


class VirtualRelay(Relay):
    def __init__(self, board: ModbusBoard) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="hand-kiosk-")
        self.twin = ModbusTwin(Path(self._folder.name, "virtual-relay"), board.address)
        self.twin.plug()
        super().__init__(board, self.twin.port)

    def close(self) -> None:
        super().close()
        self.twin.unplug()
        self._folder.cleanup()


class VirtualSettings(BoardSettings):
    label = "Virtual board"

    def make(self) -> VirtualRelay:
        return VirtualRelay(self.board)

    @property
    def when_well(self) -> str:
        return "virtual, so this kiosk opens no real door"
