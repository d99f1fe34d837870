"""What starts a scan at this door. A touch on the screen does so too, under every trigger but `file`."""

from enum import StrEnum, auto

from drivers.errors import DeviceError
from drivers.scanners.scanner import ScannerInfo
from kiosk.settings.sections import Settings


class Trigger(StrEnum):
    BUTTON = auto()  # on the scanner
    INPUT = auto()  # of the relay board
    SCREEN = auto()
    PRESENCE = auto()  # a change on the glass
    FILE = auto()  # scans arrive by themselves


def choose_trigger(settings: Settings, scanner: ScannerInfo) -> Trigger:
    """Presence wears the carriage out, so it is only for those who ask for it."""
    wanted = settings.scanner.trigger
    if not scanner.on_demand:
        return Trigger.FILE
    if wanted == "auto":
        other = Trigger.INPUT if settings.relay.trigger_input else Trigger.SCREEN
        return Trigger.BUTTON if scanner.has_button else other
    if wanted == "button" and not scanner.has_button:
        raise DeviceError(f"{scanner.name} has no button. Choose another scanner.trigger.")
    return Trigger(wanted)
