"""What can go wrong at the hardware's edge. Every message says what to do next."""


class DeviceError(Exception):
    """A scanner or relay is absent, silent or faulty. Using it again retries from the start."""


class IncompleteScan(DeviceError):
    """One scan was cut short. The scanner itself may be well."""


class ScannerBusy(DeviceError):
    """Somebody else has the scanner. Nothing is wrong with it."""


class NoPanel(DeviceError):
    """The line is open, and the access panel has not called on it, or not yet."""


class BadImage(Exception):
    """A file holds no picture that can be used."""
