"""A snapshot in words for whoever stands at the door."""

from enrollment.log.catalogue import Reason
from kiosk.door.capture.guidance import Request
from kiosk.door.capture.snapshot import Prompt, Snapshot
from kiosk.door.capture.trigger import Trigger
from kiosk.door.health import Part
from kiosk.door.messages import BY_REASON, CANNOT_OPEN, message
from kiosk.vision.retry import ADVICE

LAY = "Lay your hand flat on the glass, fingers spread, and "
PROMPTS = {
    Prompt.STARTING: "The kiosk is starting.",
    Prompt.LOCKDOWN: BY_REASON[Reason.LOCKDOWN],
    Prompt.PAUSED: "Several hands were not recognised. Wait {seconds} s, or use your PIN.",
    Prompt.TYPE_ID: "Type your ID.",
    Prompt.TYPE_PIN: "Type your PIN.",
    Prompt.LIFT_HAND: "Lift your hand from the glass.",
    Prompt.HOLD_STILL: "Hold still.",
    Prompt.CHECKING: "One moment.",
}
TRIGGERS = {Trigger.PRESENCE: LAY + "hold still.", Trigger.SCREEN: LAY + "touch the screen."}
FAULTS = {  # the desk and `doctor` say how to mend each
    Part.RELAY: "The lock cannot be reached.",
    Part.STORE: "The database cannot be read.",
    Part.LOG: "The log cannot be written.",
    Part.SCANNER: "The scanner is not working. You can use your ID and PIN.",
}
REQUESTS = {
    Request.IN_USE: "Enrolment in progress.",
    Request.LAY_HAND: "Lay your hand flat on the glass, with your fingers spread.",
    Request.LAY_AGAIN: "Lift your hand, and lay it down again. {count} to go.",
    Request.TRIAL: "Now a trial. Lift your hand, and lay it down as you would to enter.",
    Request.ENROLLED: "You are enrolled. Thank you.",
}


def words(screen: Snapshot) -> str:
    if screen.prompt in PROMPTS:
        return PROMPTS[screen.prompt].format(seconds=screen.seconds)
    if screen.decision:
        return message(screen.decision)
    if screen.advice:
        return ADVICE[screen.advice]
    if screen.guidance:
        return REQUESTS[screen.guidance.code].format(count=screen.guidance.count)
    if screen.fault:
        return FAULTS.get(screen.fault, CANNOT_OPEN)
    return TRIGGERS.get(screen.trigger, LAY + "press the button or touch the screen.")
