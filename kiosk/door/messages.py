"""A decision in words for whoever stands at the door. They never tell whether an ID exists."""

from math import ceil

from drivers.outputs.output import Delivery
from enrollment.log.catalogue import Outcome, Reason
from kiosk.door.decision import Decision
from kiosk.vision.retry import ADVICE

CANNOT_OPEN = "The door cannot be opened just now. Please ask at the desk."
NOT_RECOGNISED = "Hand not recognised. Lift it and try again, or use your PIN."

# These outcomes read the same whatever their reason.
BY_OUTCOME = {
    Outcome.NO_MATCH: NOT_RECOGNISED,
    Outcome.AMBIGUOUS: NOT_RECOGNISED,
    Outcome.PIN_NEEDED: "Now type your PIN.",
    Outcome.WRONG_PIN: "That ID and PIN were not recognised.",
    Outcome.OUT_OF_SERVICE: CANNOT_OPEN,
}
BY_REASON: dict[Reason | None, str] = {
    Reason.LOCKDOWN: "The site is in lockdown. Nobody can enter.",
    Reason.ERASED: "You are no longer enrolled. Please ask at the desk.",
    Reason.SUSPENDED: "Your access is suspended. Please ask at the desk.",
    Reason.NOT_THIS_DOOR: "You do not have access to this door.",
    Reason.CLOCK_WRONG: (
        "The kiosk's clock is wrong, so your access cannot be checked. Please ask at the desk."
    ),
    Reason.NOT_YET_VALID: "Your access has not started yet.",
    Reason.EXPIRED: "Your access has ended. Please ask at the desk.",
    Reason.OUTSIDE_HOURS: "You do not have access at this time.",
    Reason.HOLIDAY: "You do not have access at this time.",
    Reason.HAS_NO_PIN: "This door needs a PIN, and you have none. Please ask at the desk.",
    Reason.HAND_FIRST: "Lay your hand on the glass first, and then type your PIN.",
    Reason.PIN_NOT_TAKEN: "This door takes no PIN. Use your hand.",
    Reason.NO_ID: "Type your ID first.",
    **{Reason[problem.name]: advice for problem, advice in ADVICE.items()},
}


def message(decision: Decision) -> str:
    if decision.delivery is Delivery.FAILED:
        return CANNOT_OPEN
    if decision.outcome is Outcome.GRANTED:
        return "Welcome." if decision.person else "The door is open."
    if decision.outcome is Outcome.DELAYED:
        wait = f"{decision.wait} s" if decision.wait < 120 else f"{ceil(decision.wait / 60)} minutes"
        if decision.reason is Reason.KEYPAD_SLOWED:
            return f"Too many wrong PINs at this door. Wait {wait}, or use your hand."
        return f"Too many tries for this ID. Wait {wait}, or ask at the desk."
    return BY_OUTCOME.get(decision.outcome) or BY_REASON.get(decision.reason, CANNOT_OPEN)
