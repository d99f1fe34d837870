"""From settings to drivers. Making one touches no hardware, so it cannot fail for want of any.

Each driver is imported only when it is chosen: `hand-kiosk lock` must not wait for numpy.
"""

from typing import TYPE_CHECKING

from drivers.outputs.output import Output
from kiosk.settings.sections import RelaySettings, ScannerSettings

if TYPE_CHECKING:
    from drivers.scanners.scanner import Scanner


def make_scanner(settings: ScannerSettings) -> "Scanner":
    return settings.make()


def make_output(settings: RelaySettings) -> Output:
    return settings.make()
