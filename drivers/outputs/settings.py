"""What the settings of every output share. Each driver's file adds a type of its own."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from drivers.errors import DeviceError
from drivers.outputs.output import NoOutput, Output

Terminal = Annotated[int, Field(ge=1, le=8)]  # as printed on the relay board


@dataclass(frozen=True)
class Abilities:
    """The kiosk asks these, and never which driver it has."""

    open: bool = True  # a door at all
    open_without_card: bool = True  # for staff, and for people who have no card number
    time_pulse: bool = False  # so that the door relocks if the host dies
    read_inputs: bool = False


@dataclass(frozen=True)
class Pairing:
    """How to take a key from a device that makes its own."""

    seconds: float  # to wait for it
    replace: bool  # an earlier key
    write_secret: Callable[[Path, bytes], None]
    listening: Callable[[], None]  # called once the device may send it


class OutputSettings(BaseModel):
    """The `[relay]` section for one driver. A `Path` in it is taken as relative to the config file."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)
    label: ClassVar[str]  # what staff call the device
    can: ClassVar[Abilities]

    driver: str
    trigger_input: Terminal | None = None
    contact_input: Terminal | None = None
    exit_input: Terminal | None = None

    @abstractmethod
    def make(self) -> Output:
        """This touches no hardware, so it cannot fail for want of any."""

    @property
    @abstractmethod
    def when_well(self) -> str:
        """What is known once the device has been polled without a fault."""

    def pair(self, pairing: Pairing) -> bool:
        """Returns, once the key is kept, whether the device has also been seen to use it."""
        raise DeviceError(
            f'relay.driver is "{self.driver}", which needs no pairing. Only an access panel does.'
        )

    @property
    def inputs(self) -> list[int]:
        return [number for number in (self.trigger_input, self.contact_input, self.exit_input) if number]

    @model_validator(mode="after")
    def _inputs_exist(self) -> Self:
        if self.inputs and not self.can.read_inputs:
            raise ValueError(f'driver "{self.driver}" has no inputs; a Modbus board has')
        if len(set(self.inputs)) < len(self.inputs):
            raise ValueError("trigger_input, contact_input and exit_input should be different inputs")
        return self


class SerialSettings(OutputSettings):
    port: Path
    baud: Literal[4800, 9600, 19200, 38400, 57600, 115200, 230400] = 9600

    @model_validator(mode="before")
    @classmethod
    def _port_is_named(cls, keys: dict[str, object]) -> dict[str, object]:
        if "port" not in keys:
            raise ValueError("this driver needs a port; `hand-kiosk doctor` lists them")
        return keys


class NoOutputSettings(OutputSettings):
    label = "None"
    can = Abilities(open=False, open_without_card=False)

    def make(self) -> Output:
        return NoOutput()

    @property
    def when_well(self) -> str:
        return "none is configured, so this kiosk opens no door"
