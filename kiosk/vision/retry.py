"""Why a scan cannot be used, in words that the person at the door can act on."""

from dataclasses import dataclass
from enum import StrEnum


class Problem(StrEnum):
    NO_HAND = "no_hand"
    TWO_HANDS = "two_hands"
    FINGERS_TOGETHER = "fingers_together"
    NOT_FLAT = "not_flat"
    OFF_GLASS = "off_glass"
    WRONG_SIZE = "wrong_size"
    BRIGHT_BACKGROUND = "bright_background"
    OVEREXPOSED = "overexposed"
    BLURRED = "blurred"
    NOT_SKIN = "not_skin"
    INCOMPLETE = "incomplete"
    UNREADABLE = "unreadable"


ADVICE = {
    Problem.NO_HAND: "No hand found. Lay your hand flat on the glass.",
    Problem.TWO_HANDS: "Two hands found. Use one hand at a time.",
    Problem.FINGERS_TOGETHER: "Fingers together. Spread your fingers and thumb.",
    Problem.NOT_FLAT: "Hand not flat. Spread all five fingers, and press them lightly on the glass.",
    Problem.OFF_GLASS: "Hand off the glass. Move it to the middle.",
    Problem.WRONG_SIZE: "No hand is this size. Check the dpi of the scan.",
    Problem.BRIGHT_BACKGROUND: "Background too bright. Open the lid; keep paper and daylight off the glass.",
    Problem.OVEREXPOSED: "Scan overexposed. Shade the glass, or have the scanner's brightness lowered.",
    Problem.BLURRED: "Blurred, or no creases seen. Press your bare hand flat and hold still.",
    Problem.NOT_SKIN: "No skin seen. Use your bare hand.",
    Problem.INCOMPLETE: "Scan incomplete. Hold still and try again.",
    Problem.UNREADABLE: "The image cannot be read.",
}


@dataclass(frozen=True)
class Retry:
    problem: Problem
    message: str

    @classmethod
    def because(cls, problem: Problem) -> "Retry":
        return cls(problem, ADVICE[problem])


class Unusable(Exception):
    """Raised by a stage to end the pipeline. Callers of `normalize` see only the `Retry`."""

    def __init__(self, problem: Problem, message: str | None = None) -> None:
        self.retry = Retry(problem, message or ADVICE[problem])
        super().__init__(self.retry.message)
