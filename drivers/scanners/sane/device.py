"""One SANE scanner, set up for hands, with the habits of real backends handled. For the child process."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from drivers.errors import DeviceError
from drivers.scanners.sane.libsane import Frame, Handle, SaneError, Value
from drivers.scanners.scanner import MM_PER_INCH, NATIVE_DPI

MOMENTARY = frozenset({"scan", "copy", "email", "file", "extra", "ocr", "pdf1", "pdf2", "pdf3", "pdf4"})
LATCHING = frozenset({"button_1", "button_2"})  # pixma's stay down until the device is opened again
CALIBRATION_SECONDS = 3600  # for which one is good, as in genesys
WINDOW_SLACK_MM = 5  # by which a backend may round a window, and still be believed
FIXED_POINT_STEP = 1e-4  # SANE holds fractions in 16 bits
GREY, RGB = 0, 1  # a frame's colour


class Layout(NamedTuple):
    """How to read the bytes of a pass."""

    top: float
    dpi: float
    lines: int  # -1 where the scanner cannot know
    line_bytes: int  # padding included
    width: int
    channels: int


def lowest_resolution(offered: list[float] | tuple[float, float, float]) -> float:
    """The fastest scan that has enough detail, from a list or a (lowest, highest, step) range."""
    if isinstance(offered, list):
        return min((dpi for dpi in offered if dpi >= NATIVE_DPI), default=max(offered))
    lowest, highest, step = offered
    step = step or 1
    return min(highest, lowest + step * max(0, math.ceil((NATIVE_DPI - lowest) / step)))


class SaneDevice:
    def __init__(self, name: str, options: Mapping[str, Value]) -> None:
        self._name = name
        self._options = {name.replace("-", "_"): value for name, value in options.items()}
        self._calibrated_at = -math.inf
        self._open()
        self._dpi = float(
            self.handle.get("resolution") if "resolution" in self.handle.options else NATIVE_DPI
        )
        self.buttons = {name for name in MOMENTARY | LATCHING if self._is_sensor(name)}
        self._held = self._buttons_down()  # a press from before the start asks for nothing
        self.has_window = all(
            self._settable(edge) and self.handle.options[edge].in_mm for edge in ("tl_y", "br_y")
        )
        self._glass = (self.handle.get("tl_y"), self.handle.get("br_y")) if self.has_window else (0, 0)
        self._window = self._glass

    def pressed(self) -> bool:
        if self._held & LATCHING:
            self.handle.close()
            self._open()
            self._held, self._window = set(), self._glass
        before, self._held = self._held, self._buttons_down()
        return bool(self._held - before)

    def start(self, top: float, bottom: float) -> Layout:
        """Begin a pass. A backend that refuses a window, or scans another, is never given one again."""
        home, far_edge = self._glass
        window = (home + top, min(home + bottom, far_edge))
        self._choose_calibration()
        if self.has_window and window != self._glass and window[0] < window[1]:
            with suppress(SaneError):
                self._set_window(window)
                layout = self._layout(self.handle.start(), top)
                length = layout.lines * MM_PER_INCH / layout.dpi
                if length > 0 and abs(length - (window[1] - window[0])) <= WINDOW_SLACK_MM:
                    return layout
            self.handle.cancel()
            self.has_window = False
        self._set_window(self._glass)
        return self._layout(self.handle.start(), 0)

    def _open(self) -> None:
        self.handle = Handle(self._name)
        if self._settable("mode") and "mode" not in self._options:
            modes = self.handle.options["mode"].offered or []
            if colour := [
                it for it in map(str, modes) if "color" in it.lower() and "lineart" not in it.lower()
            ]:
                self._write("mode", "Color" if "Color" in colour else colour[-1])
        for name, value in self._options.items():
            self._write(name, value)
        for name in ("depth", "resolution", "tl_x", "tl_y", "br_x", "br_y"):
            if name not in self._options and self._settable(name) and self.handle.options[name].offered:
                self._write(name, _default(name, self.handle.options[name].offered))
        for name, value in self._options.items():  # backends round and clamp without a word
            if name in self.handle.options and not _same(value, actual := self.handle.get(name)):
                raise DeviceError(
                    f"The scanner changed {name} from {value!r} to {actual!r}.{self._choices(name)}"
                )

    def _choose_calibration(self) -> None:
        """pixma would calibrate after every opening, and so for every press. Once an hour is enough."""
        option = self.handle.options.get("calibrate")
        if option and "calibrate" not in self._options and {"Always", "Never"} <= set(option.offered or []):
            if due := time.monotonic() - self._calibrated_at > CALIBRATION_SECONDS:
                self._calibrated_at = time.monotonic()
            self.handle.set("calibrate", "Always" if due else "Never")

    def _set_window(self, window: tuple[float, float]) -> None:
        if window != self._window:
            self._window = window
            self.handle.set("tl_y", self._glass[0])  # or the new bottom might lie above the old top
            self.handle.set("br_y", window[1])
            self.handle.set("tl_y", window[0])

    def _layout(self, frame: Frame, top: float) -> Layout:
        if frame.depth != 8:
            raise DeviceError(
                f"The scanner sends {frame.depth}-bit samples. Choose 8 bits in scanner.options."
            )
        if frame.colour not in (GREY, RGB):
            raise DeviceError(
                'The scanner makes a pass for each colour. Set mode = "Gray" in scanner.options.'
            )
        channels = 3 if frame.colour == RGB else 1
        if self._dpi <= 0 or not 0 < frame.width * channels <= frame.line_bytes:
            raise DeviceError("The scanner describes a picture that cannot be. Check scanner.options.")
        return Layout(top, self._dpi, frame.lines, frame.line_bytes, frame.width, channels)

    def _write(self, name: str, value: Value) -> None:
        if not self._settable(name):
            names = ", ".join(filter(self._settable, self.handle.options))
            raise DeviceError(f"The scanner has no option {name!r} to set. It has: {names}.")
        try:
            self.handle.set(name, value)
        except (SaneError, ValueError) as error:
            raise DeviceError(f"The scanner refused {name} = {value!r}.{self._choices(name)}") from error

    def _choices(self, name: str) -> str:
        offered = self.handle.options[name].offered
        offer = f"{offered[0]:g} to {offered[1]:g}" if isinstance(offered, tuple) else offered
        return " Correct scanner.options" + (f"; it offers {offer}." if offered else ".")

    def _settable(self, name: str) -> bool:
        return name in self.handle.options and self.handle.options[name].settable

    def _is_sensor(self, name: str) -> bool:
        return name in self.handle.options and not self._settable(name)

    def _buttons_down(self) -> set[str]:
        return {name for name in self.buttons if self.handle.get(name)}


def _default(name: str, offered: Any) -> float:
    """Eight bits, quickly, of the whole glass."""
    if name == "depth":
        return 8
    if name == "resolution":
        return lowest_resolution(offered)
    edges: list[float] = offered if isinstance(offered, list) else offered[:2]
    return min(edges) if name.startswith("tl") else max(edges)


def _same(asked: Value, actual: Any) -> bool:
    if isinstance(asked, str):
        return asked.lower() == str(actual).lower()
    return math.isclose(asked, actual, abs_tol=FIXED_POINT_STEP)
