"""The `[scanner]` section, with a type for each driver.

A driver is imported only to make one: `hand-kiosk lock` reads the config file, and must not wait for numpy.
"""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

if TYPE_CHECKING:
    from drivers.scanners.scanner import Scanner


class ScannerSettings(BaseModel):
    """A `Path` in it is taken as relative to the config file."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    driver: str
    trigger: Literal["auto", "button", "input", "presence", "screen"] = "auto"
    dpi: float | None = Field(default=None, ge=20, le=2400)
    deadline_seconds: float = Field(default=60, ge=0.5, le=600)
    poll_seconds: float = Field(default=0.05, ge=0.01, le=5)
    presence_seconds: float = Field(default=1, ge=0.01, le=600)

    @abstractmethod
    def make(self) -> "Scanner":
        """This touches no hardware, so it cannot fail for want of any."""

    @property
    def folders(self) -> list[Path]:
        """Those that the driver writes in."""
        return []

    @field_validator("trigger", mode="before")
    @classmethod
    def _any_case(cls, word: object) -> object:
        return word.lower() if isinstance(word, str) else word


class SaneSettings(ScannerSettings):
    device: str = Field(default="", max_length=500)
    options: dict[str, Any] = {}

    def make(self) -> "Scanner":
        from drivers.scanners.sane.driver import SaneScanner

        return SaneScanner(self.device, self.options, self.deadline_seconds, self.dpi)

    @field_validator("device")
    @classmethod
    def _one_line(cls, device: str) -> str:
        if not device.isprintable():
            raise ValueError("should be one line of plain text")
        return device

    @field_validator("options")
    @classmethod
    def _plain_options(cls, options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if not all(isinstance(value, str | int | float) for value in options.values()):
            raise ValueError("should hold only text, numbers, true and false")
        if "filename" in options:  # the picture that SANE's pnm backend serves
            return options | {"filename": str(Path(info.context or "", str(options["filename"])))}
        return options


class FolderSettings(ScannerSettings):
    device: Path

    def make(self) -> "Scanner":
        from drivers.scanners.folder import FolderScanner

        return FolderScanner(self.device, self.dpi)

    @property
    def folders(self) -> list[Path]:
        return [self.device]

    @model_validator(mode="before")
    @classmethod
    def _folder_is_named(cls, keys: dict[str, object]) -> dict[str, object]:
        if "device" not in keys:
            raise ValueError("device should name the folder that scans are dropped into")
        return keys
