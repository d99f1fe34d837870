"""What the door needs from whatever releases its lock."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Delivery(StrEnum):
    CONFIRMED = "confirmed"  # the device said that it acted
    UNCONFIRMED = "unconfirmed"  # sent, with no word back
    FAILED = "failed"


@dataclass(frozen=True)
class Answer:
    delivery: Delivery
    detail: str = ""  # on failure: the cause, and what to do


class Output(Protocol):
    """Use from one thread. Every call connects if need be, and a new connection begins by locking."""

    def grant(self, seconds: float, card: int | None = None) -> Answer:
        """Release the lock and return at once. Call `lock` after `seconds`: not every board has a timer."""

    def lock(self) -> Answer: ...

    def poll(self) -> frozenset[int]:
        """The numbers of the inputs that are closed. Raises `DeviceError` if the device is out of reach."""

    def close(self) -> None:
        """Let go of the device, and send nothing."""


class NoOutput:
    """An enrolment desk has no door."""

    def grant(self, seconds: float, card: int | None = None) -> Answer:
        return Answer(Delivery.FAILED, "No relay is configured. Set relay.driver in the config file.")

    def lock(self) -> Answer:
        return Answer(Delivery.CONFIRMED, "No relay is configured.")

    def poll(self) -> frozenset[int]:
        return frozenset()

    def close(self) -> None:
        pass
