"""From settings to drivers. Making one touches no hardware, so it cannot fail for want of any."""

from drivers.outputs.output import Output
from kiosk.settings.sections import RelaySettings


def make_output(settings: RelaySettings) -> Output:
    return settings.make()
