"""From settings to drivers. Making one touches no hardware, so it cannot fail for want of any.

Each driver is imported only when it is chosen: `hand-kiosk lock` must not wait for numpy.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from drivers.outputs.output import Output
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
    return settings.make()
