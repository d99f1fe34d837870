"""python-sane, with its traps handled. Any call here may hang or crash: only the child process uses it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from drivers.errors import DeviceError, IncompleteScan
from drivers.scanners.scanner import NATIVE_DPI, Scan

BUTTONS = ("scan", "copy", "email", "file", "pdf1", "button_1", "button_2")
NOT_SCANNERS = ("virtual device", "video camera", "still camera")
FIXED_POINT_STEP = 1e-4  # SANE holds fractions in 16 bits


class Attached(NamedTuple):
    name: str
    vendor: str
    model: str
    kind: str

    @property
    def words(self) -> str:
        return f"{self.vendor} {self.model}"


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
        raise DeviceError(f"No scanner {which}is attached. Check its cable, then run `hand-kiosk doctor`.")
    if len(found) > 1:
        names = ", ".join(f"{device.words} ({device.name})" for device in found)
        raise DeviceError(f"Several scanners fit: {names}. Name one in scanner.device.")
    return found[0].name


def lowest_resolution(offered: list[float] | tuple[float, float, float]) -> float:
    """The fastest scan that has enough detail, from a list or a (lowest, highest, step) range."""
    if isinstance(offered, list):
        return min((dpi for dpi in offered if dpi >= NATIVE_DPI), default=max(offered))
    lowest, highest, step = offered
    step = step or 1
    return min(highest, lowest + step * max(0, math.ceil((NATIVE_DPI - lowest) / step)))


class SaneDevice:
    def __init__(self, handle: Any, options: Mapping[str, Any]) -> None:
        self._handle = handle
        self._configure({name.replace("-", "_"): value for name, value in options.items()})
        self.buttons = [name for name in BUTTONS if self._active(name) and not self._settable(name)]
        self._held = self._buttons_down()  # a press from before the start asks for nothing

    def pressed(self) -> bool:
        before, self._held = self._held, self._buttons_down()
        return bool(self._held - before)

    def scan(self) -> Scan:
        self._handle.start()
        _, single_pass, (width, lines), depth, line_bytes = self._handle.get_parameters()
        if depth != 8:
            raise DeviceError(f"The scanner sends {depth}-bit samples. Choose 8 bits in scanner.options.")
        if not single_pass:  # python-sane scrambles the three frames
            raise DeviceError(
                'The scanner makes a pass for each colour. Set mode = "Gray" in scanner.options.'
            )
        try:
            pixels = self._handle.arr_snap()
        except RuntimeError as error:  # no data at all
            raise IncompleteScan("The scanner sent nothing. Try again.") from error
        channels = pixels.shape[2]
        if line_bytes > width * channels:
            # python-sane takes padding for pixels, and drops what is left over of the last line.
            rows = pixels.reshape(-1)[: pixels.size // line_bytes * line_bytes].reshape(-1, line_bytes)
            pixels, lines = rows[:, : width * channels].reshape(-1, width, channels), lines - 1
        if len(pixels) < lines:  # `lines` is -1 when the scanner cannot know
            raise IncompleteScan(f"The scan stopped after {len(pixels)} of {lines} lines. Try again.")
        dpi = self._read("resolution") if self._active("resolution") else NATIVE_DPI
        return Scan(np.ascontiguousarray(pixels[..., 0] if channels == 1 else pixels), float(dpi))

    def _configure(self, options: dict[str, Any]) -> None:
        if self._settable("mode") and "mode" not in options:
            modes = self._handle.opt["mode"].constraint
            if colour := [
                mode for mode in modes if "color" in mode.lower() and "lineart" not in mode.lower()
            ]:
                self._write("mode", "Color" if "Color" in colour else colour[-1])
        for name, value in options.items():
            self._write(name, value)
        for name in ("depth", "resolution", "tl_x", "tl_y", "br_x", "br_y"):
            if name not in options and self._settable(name) and self._handle.opt[name].constraint:
                self._write(name, self._default(name))
        for name, value in options.items():  # backends round and clamp without a word
            if not _same(value, actual := self._read(name)):
                raise DeviceError(
                    f"The scanner changed {name} from {value!r} to {actual!r}.{self._choices(name)}"
                )

    def _default(self, name: str) -> float:
        """Eight bits, quickly, of the whole glass."""
        offered = self._handle.opt[name].constraint
        if name == "depth":
            return 8
        if name == "resolution":
            return lowest_resolution(offered)
        edges: list[float] = offered if isinstance(offered, list) else offered[:2]
        return min(edges) if name.startswith("tl") else max(edges)

    def _write(self, name: str, value: Any) -> None:
        if not self._settable(name):  # python-sane would take a misspelt name for a new attribute
            names = ", ".join(known for known in self._handle.opt if self._settable(known))
            raise DeviceError(f"The scanner has no option {name!r} to set. It has: {names}.")
        try:
            setattr(self._handle, name, value)
        except Exception as error:
            raise DeviceError(f"The scanner refused {name} = {value!r}.{self._choices(name)}") from error

    def _read(self, name: str) -> Any:
        return self._handle.dev.get_option(self._handle.opt[name].index)  # the method `scan` hides the button

    def _choices(self, name: str) -> str:
        offered = self._handle.opt[name].constraint
        offer = f"{offered[0]:g} to {offered[1]:g}" if isinstance(offered, tuple) else offered
        return " Correct scanner.options" + (f"; it offers {offer}." if offered else ".")

    def _active(self, name: str) -> bool:
        return name in self._handle.opt and bool(self._handle.opt[name].is_active())

    def _settable(self, name: str) -> bool:
        return self._active(name) and bool(self._handle.opt[name].is_settable())

    def _buttons_down(self) -> set[str]:
        return {name for name in self.buttons if self._read(name)}


def _same(asked: Any, actual: Any) -> bool:
    if isinstance(asked, str):
        return asked.lower() == str(actual).lower()
    return math.isclose(asked, actual, abs_tol=FIXED_POINT_STEP)
