"""Which of the attached scanners `scanner.device` means."""

from drivers.errors import DeviceError
from drivers.scanners.sane.libsane import Attached

NOT_SCANNERS = ("virtual device", "video camera", "still camera")


def needs_search(wanted: str) -> bool:
    """A SANE name can be opened as it is, unless it holds a USB address, which a re-plug changes."""
    return ":" not in wanted or ":libusb:" in wanted


def choose_device(wanted: str, attached: list[Attached]) -> str:
    """The SANE name of the one scanner that `wanted` describes."""
    if any(device.name == wanted for device in attached):
        return wanted
    if ":" in wanted:
        found = [device for device in attached if device.name.split(":")[0] == wanted.split(":")[0]]
    elif wanted:
        words = wanted.lower().split()
        found = [device for device in attached if all(word in device.words.lower() for word in words)]
    else:
        found = [device for device in attached if device.kind not in NOT_SCANNERS]
    if not found:
        which = f'matching "{wanted}" ' if wanted else ""
        raise DeviceError(f"No scanner {which}is attached. Check its cable.")
    if len(found) > 1:
        names = ", ".join(f"{device.words} ({device.name})" for device in found)
        raise DeviceError(f"Several scanners fit: {names}. Name one in scanner.device.")
    return found[0].name
