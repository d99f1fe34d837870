"""From settings to drivers. Making one touches no hardware, so it cannot fail for want of any.

Each driver is imported only when it is chosen: `hand-kiosk lock` must not wait for numpy.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from drivers.outputs.lcus import LcusBoard
from drivers.outputs.modbus import ModbusBoard
from drivers.outputs.output import NoOutput, Output
from drivers.outputs.relay import Relay
from drivers.simulators.twins import VirtualRelay
from kiosk.settings.sections import RelaySettings, ScannerSettings

if TYPE_CHECKING:
    from drivers.scanners.scanner import Scanner


def make_scanner(settings: ScannerSettings) -> "Scanner":
    if settings.driver == "folder":
        from drivers.scanners.folder import FolderScanner

        return FolderScanner(Path(settings.device), settings.dpi)
    from drivers.scanners.sane.driver import SaneScanner

    return SaneScanner(settings.device, settings.options, settings.deadline_seconds, settings.dpi)


def make_output(settings: RelaySettings) -> Output:
    modbus = ModbusBoard(settings.address, settings.channel, has_inputs=bool(settings.inputs))
    if settings.driver == "virtual":
        return VirtualRelay(modbus)
    if settings.driver == "none" or not settings.port:
        return NoOutput()
    if settings.driver == "osdp":
        from drivers.outputs.osdp_reader import OsdpReader

        return OsdpReader(
            settings.port, settings.baud, settings.address, settings.osdp_key_file, settings.card_bits
        )
    board = modbus if settings.driver == "modbus" else LcusBoard(settings.channel)
    return Relay(board, settings.port, settings.baud)
