"""From settings to drivers. Making one touches no hardware, so it cannot fail for want of any.

Each driver is imported only when it is chosen: `hand-kiosk lock` must not wait for numpy.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from drivers.lcus import LcusBoard
from drivers.modbus import ModbusBoard
from drivers.output import NoOutput, Output
from drivers.relay import Relay
from drivers.twins import VirtualRelay
from kiosk.settings import RelaySettings, ScannerSettings

if TYPE_CHECKING:
    from drivers.scanner import Scanner


def make_scanner(settings: ScannerSettings) -> "Scanner":
    if settings.driver == "folder":
        from drivers.folder import FolderScanner

        return FolderScanner(Path(settings.device), settings.dpi)
    from drivers.sane_scanner import SaneScanner

    return SaneScanner(settings.device, settings.options, settings.deadline_seconds, settings.dpi)


def make_output(settings: RelaySettings) -> Output:
    modbus = ModbusBoard(settings.address, settings.channel, has_inputs=bool(settings.inputs))
    if settings.driver == "virtual":
        return VirtualRelay(modbus)
    if settings.driver == "none" or not settings.port:
        return NoOutput()
    if settings.driver == "osdp":
        from drivers.osdp_reader import OsdpReader

        return OsdpReader(
            settings.port, settings.baud, settings.address, settings.osdp_key_file, settings.card_bits
        )
    board = modbus if settings.driver == "modbus" else LcusBoard(settings.channel)
    return Relay(board, settings.port, settings.baud)
