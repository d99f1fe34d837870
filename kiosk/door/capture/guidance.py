"""What whoever has borrowed the scanner asks the door screen to say."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Request(StrEnum):
    IN_USE = auto()  # nothing is asked of anyone
    LAY_HAND = auto()
    LAY_AGAIN = auto()  # `count` placements are still to go
    TRIAL = auto()
    ENROLLED = auto()


@dataclass(frozen=True)
class Guidance:
    code: Request = Request.IN_USE
    count: int = 0
