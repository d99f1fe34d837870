"""The SANE library's C interface. Any call may hang or crash, so only the child process makes one.

python-sane hands a picture over only when the pass has ended. The door needs the rows as they come.
"""

import ctypes
import os
from ctypes import POINTER, Structure, byref, c_char_p, c_int, c_void_p
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import count, takewhile
from typing import Any, NamedTuple

from drivers.errors import DeviceError

END_OF_SCAN = 5  # a status
GET, SET = 0, 1  # what to do with an option
SETTABLE, INACTIVE = 1, 32  # an option's flags
RELOAD_OPTIONS = 2  # setting one option has changed others
MILLIMETRES = 3  # a unit
RANGE, NUMBERS, WORDS = 1, 2, 3  # how an option's values are limited
FIXED_POINT = 1 << 16
READ_BYTES = 32_768

Value = str | float
Offered = list[Any] | tuple[float, float, float] | None  # choices, or the lowest, the highest and a step


class SaneError(Exception):
    """A status other than "good", in SANE's own words."""


class Kind(IntEnum):
    BOOL = 0
    INT = 1
    FIXED = 2
    STRING = 3


class Attached(NamedTuple):
    name: str
    vendor: str
    model: str
    kind: str

    @property
    def words(self) -> str:
        return f"{self.vendor} {self.model}"


@dataclass(frozen=True)
class Option:
    index: int
    kind: Kind
    size: int  # in bytes
    settable: bool
    in_mm: bool
    offered: Offered


class Frame(Structure):
    """The shape of what a pass sends. `lines` is -1 where the scanner cannot know."""

    _fields_ = [(name, c_int) for name in ("colour", "is_last", "line_bytes", "width", "lines", "depth")]


class _Descriptor(Structure):
    _fields_ = [
        *((name, c_char_p) for name in ("name", "title", "help")),
        *((name, c_int) for name in ("kind", "unit", "size", "flags", "limited_by")),
        ("limits", c_void_p),
    ]


class Handle:
    """An open device."""

    def __init__(self, name: str) -> None:
        self._handle = c_void_p()
        self._buffer = ctypes.create_string_buffer(READ_BYTES)
        _check(_library().sane_open(os.fsencode(name), byref(self._handle)))
        self.options = self._active_options()

    def get(self, name: str) -> Any:
        option = self.options[name]
        value = ctypes.create_string_buffer(option.size + 1)
        self._control(option, GET, value)
        if option.kind is Kind.STRING:
            return os.fsdecode(value.value)
        return _number(option.kind, c_int.from_buffer(value).value)

    def set(self, name: str, value: Value) -> None:
        """Raises `ValueError` for a value of the wrong type."""
        option = self.options[name]
        if isinstance(value, str) != (option.kind is Kind.STRING):
            raise ValueError(value)
        if isinstance(value, str):
            raw = os.fsencode(value)
        else:
            raw = bytes(c_int(round(value * FIXED_POINT if option.kind is Kind.FIXED else value)))
        if self._control(option, SET, ctypes.create_string_buffer(raw, option.size + 1)) & RELOAD_OPTIONS:
            self.options = self._active_options()

    def start(self) -> Frame:
        frame = Frame()
        _check(_library().sane_start(self._handle))
        _check(_library().sane_get_parameters(self._handle, byref(frame)))
        return frame

    def read(self) -> bytes | None:
        """The next bytes of the pass, or None at its end."""
        length = c_int()
        status = _library().sane_read(self._handle, self._buffer, READ_BYTES, byref(length))
        if status == END_OF_SCAN:
            return None
        _check(status)
        return ctypes.string_at(self._buffer, length.value)

    def cancel(self) -> None:
        """Every pass ends with this. Some backends return only once the carriage is home."""
        _library().sane_cancel(self._handle)

    def close(self) -> None:
        _library().sane_close(self._handle)

    def _control(self, option: Option, action: int, value: object) -> int:
        changes = c_int()
        _check(_library().sane_control_option(self._handle, option.index, action, value, byref(changes)))
        return changes.value

    def _active_options(self) -> dict[str, Option]:
        """Those that hold one value, by their names with _ for -."""
        found = (_library().sane_get_option_descriptor(self._handle, index) for index in count())
        return {
            it.name.decode("latin-1").replace("-", "_"): Option(
                index, Kind(it.kind), it.size, bool(it.flags & SETTABLE), it.unit == MILLIMETRES, _offered(it)
            )
            for index, it in enumerate(pointer.contents for pointer in takewhile(bool, found))
            if it.name and not it.flags & INACTIVE and _holds_one_value(it)
        }


def attached() -> list[Attached]:
    devices = POINTER(POINTER(c_char_p * 4))()
    _check(_library().sane_get_devices(byref(devices), True))  # local ones only
    return [Attached(*(os.fsdecode(text or b"") for text in it.contents)) for it in _until_null(devices)]


@cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libsane.so.1", ctypes.RTLD_GLOBAL)
    except OSError:
        raise DeviceError("SANE is not installed. Install the package libsane1.") from None
    library.sane_strstatus.restype = c_char_p
    library.sane_get_option_descriptor.restype = POINTER(_Descriptor)
    if library.sane_init(byref(c_int()), None):
        raise DeviceError("SANE could not start. Install the package libsane1 again.")
    return library


def _check(status: int) -> None:
    if status:
        raise SaneError(_library().sane_strstatus(status).decode("latin-1"))


def _holds_one_value(option: _Descriptor) -> bool:
    """Not a table, a heading or an action."""
    return bool(
        option.kind == Kind.STRING or (option.kind < Kind.STRING and option.size == ctypes.sizeof(c_int))
    )


def _offered(option: _Descriptor) -> Offered:
    if option.limited_by == WORDS:
        return [os.fsdecode(word) for word in _until_null(ctypes.cast(option.limits, POINTER(c_char_p)))]
    numbers = ctypes.cast(option.limits, POINTER(c_int))
    if option.limited_by == NUMBERS:  # after their count
        return [_number(option.kind, number) for number in numbers[1 : numbers[0] + 1]]
    if option.limited_by == RANGE:
        lowest, highest, step = (_number(option.kind, number) for number in numbers[:3])
        return lowest, highest, step
    return None


def _number(kind: Kind, word: int) -> float:
    return word / FIXED_POINT if kind == Kind.FIXED else word


def _until_null(array: Any) -> list[Any]:
    return list(takewhile(bool, (array[index] for index in count())))
