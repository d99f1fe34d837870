"""All that the door screen says, in English. `_` marks a text for the catalogues in kiosk/languages.

Nothing here tells whether an ID exists, and nothing offers a way in that the door would not take.
"""

from collections.abc import Iterator
from math import ceil

from enrollment.log.catalogue import Outcome, Reason
from kiosk.door.capture.guidance import Request
from kiosk.door.capture.snapshot import Prompt, Snapshot, State
from kiosk.door.capture.trigger import Trigger
from kiosk.door.decision import Decision
from kiosk.door.health import Part
from kiosk.languages.languages import Language
from kiosk.vision.retry import Problem


def _(english: str) -> str:
    return english


ASK = _("Please ask at the desk.")
CANNOT_OPEN = _("The door cannot be opened just now.")
LAY_HAND = _("Lay your hand flat on the glass, fingers spread.")
LAY_AGAIN = _("The scan could not be used. Lay your hand down again.")
LOCKDOWN = _("The site is in lockdown. Nobody can enter.")
OR_PIN = _("Or use your PIN.")

TITLES = {
    State.READY: _("Ready"),
    State.PLACE_HAND: _("Now your hand"),
    State.SCANNING: _("Hold still"),
    State.CHECKING: _("Checking"),
    State.ENTER_PIN: _("Now your PIN"),
    State.WELCOME: _("Welcome"),
    State.RECORDED: _("Recorded"),
    State.UNLOCKED: _("Unlocked"),
    State.RETRY: _("Try again"),
    State.REFUSED: _("No entry"),
    State.WAIT: _("Please wait"),
    State.ENROLLING: _("Enrolment"),
    State.LOCKDOWN: _("Lockdown"),
    State.OUT_OF_SERVICE: _("Out of service"),
}
PUNCHES = {"in": _("Arrival recorded"), "out": _("Departure recorded")}
LABELS = {  # what the page says by itself
    "scan": _("Scan my hand"),
    "use_pin": _("Use a PIN"),
    "cancel": _("Cancel"),
    "not_me": _("Not me"),
    "id": _("ID"),
    "your_id": _("Your ID"),
    "your_pin": _("Your PIN"),
    "delete": _("Delete"),
    "enter": _("Enter"),
    "language": _("Language"),
    "id_and_pin": _("ID and PIN"),
    "how_to_type": _("Type, then press the arrow."),
    "gone": _("The kiosk does not answer."),
    "ask": ASK,
    **{state.value: TITLES[state] for state in (State.CHECKING, State.UNLOCKED, State.OUT_OF_SERVICE)},
}
PROMPTS = {
    Prompt.STARTING: _("The kiosk is starting."),
    Prompt.LOCKDOWN: LOCKDOWN,
    Prompt.TYPE_ID: _("Type your ID."),
    Prompt.TYPE_PIN: _("Type your PIN."),
    Prompt.LIFT_HAND: _("Lift your hand from the glass."),
    Prompt.HOLD_STILL: _("Keep your hand flat on the glass."),
}
PRESS = _("Then press the button, or touch the screen.")
TRIGGERS = {
    Trigger.BUTTON: PRESS,
    Trigger.INPUT: PRESS,
    Trigger.SCREEN: _("Then touch the screen."),
    Trigger.PRESENCE: _("Then hold still."),
}
FAULTS = {  # the desk and `doctor` say how to mend each
    Part.RELAY: _("The lock cannot be reached."),
    Part.STORE: _("The database cannot be read."),
    Part.LOG: _("The log cannot be written."),
    Part.SCANNER: _("The scanner is not working."),
}
REQUESTS = {
    Request.IN_USE: _("Staff are using the scanner."),
    Request.LAY_HAND: LAY_HAND,
    Request.LAY_AGAIN: _("Lift your hand, and lay it down again. {count} to go."),
    Request.TRIAL: _("Now a trial. Lift your hand, and lay it down as you would to enter."),
    Request.ENROLLED: _("You are enrolled. Thank you."),
}
SHADE = _("Keep paper and bright light off the glass.")
ADVICE = {  # only what the person can mend; any other problem gets LAY_AGAIN
    Problem.NO_HAND: _("No hand found. Lay your hand flat on the glass."),
    Problem.TWO_HANDS: _("Use one hand at a time."),
    Problem.FINGERS_TOGETHER: _("Spread your fingers and thumb."),
    Problem.NOT_FLAT: _("Press your palm and fingers lightly on the glass."),
    Problem.OFF_GLASS: _("Move your hand further onto the glass."),
    Problem.BRIGHT_BACKGROUND: SHADE,
    Problem.OVEREXPOSED: SHADE,
    Problem.BLURRED: _("Press your bare hand flat, and hold still."),
    Problem.NOT_SKIN: _("Use your bare hand."),
}
REASONS: dict[Reason | None, list[str]] = {
    Reason.LOCKDOWN: [LOCKDOWN],
    Reason.ERASED: [_("You are no longer enrolled."), ASK],
    Reason.SUSPENDED: [_("Your access is suspended."), ASK],
    Reason.NOT_THIS_DOOR: [_("You do not have access to this door.")],
    Reason.CLOCK_WRONG: [_("The kiosk's clock is wrong, so your access cannot be checked."), ASK],
    Reason.NOT_YET_VALID: [_("Your access has not started yet.")],
    Reason.EXPIRED: [_("Your access has ended."), ASK],
    Reason.OUTSIDE_HOURS: [_("You do not have access at this time.")],
    Reason.HOLIDAY: [_("You do not have access on this holiday.")],
    Reason.HAS_NO_PIN: [_("This door needs a PIN, and you have none."), ASK],
    Reason.HAND_FIRST: [_("Lay your hand on the glass first, and then type your PIN.")],
    Reason.PIN_NOT_TAKEN: [_("This door takes no PIN. Use your hand.")],
    Reason.NO_ID: [PROMPTS[Prompt.TYPE_ID]],
    **{Reason[problem.name]: [ADVICE.get(problem, LAY_AGAIN)] for problem in Problem},
}
# With the door unlocked, nobody need be told how to unlock it.
IDLE_PROMPTS = (Prompt.LAY_HAND, Prompt.TYPE_ID, Prompt.LIFT_HAND, Prompt.PAUSED, Prompt.FAULT)


def title(screen: Snapshot, language: Language, until: str = "") -> str:
    """`until` is `screen.unlocked_until`, as the site's clocks would show it."""
    if screen.state is State.UNLOCKED and until:
        return language.say(_("Unlocked until {time}"), time=until)
    if screen.state is State.RECORDED and screen.direction:
        return language.say(PUNCHES[screen.direction])
    if screen.state is State.ENROLLING and screen.guidance and screen.guidance.code is Request.IN_USE:
        return language.say(TITLES[State.WAIT])
    return language.say(TITLES[screen.state])


def message(screen: Snapshot, language: Language) -> str:
    seconds = screen.decision.wait if screen.decision else screen.seconds
    numbers = {
        "seconds": seconds,
        "minutes": ceil(seconds / 60),
        "count": screen.guidance.count if screen.guidance else 0,
    }
    return screen.name or " ".join(language.say(sentence, **numbers) for sentence in _sentences(screen))


def _sentences(screen: Snapshot) -> Iterator[str]:
    if screen.unlocked and screen.prompt in IDLE_PROMPTS:
        yield _("You can go in.")
    elif screen.prompt in PROMPTS:
        yield PROMPTS[screen.prompt]
    elif screen.prompt is Prompt.CHECKING:
        yield from [_("You can lift your hand.")] * screen.may_lift
    elif screen.prompt is Prompt.PAUSED:
        yield from [_("Several hands were not recognised."), _wait(screen.seconds), *_or_pin(screen)]
    elif screen.decision:
        yield from _outcome(screen.decision, screen)
    elif screen.advice:
        yield ADVICE.get(screen.advice, LAY_AGAIN)
    elif screen.guidance:
        yield REQUESTS[screen.guidance.code]
    elif screen.fault:
        yield FAULTS.get(screen.fault, CANNOT_OPEN)
        yield _("You can use your ID and PIN.") if screen.pin_works else ASK
    else:
        yield LAY_HAND
        yield from filter(None, [TRIGGERS.get(screen.trigger)])


def _outcome(decision: Decision, screen: Snapshot) -> list[str]:
    match decision.outcome:
        case Outcome.GRANTED if decision.recorded:
            return [_("Thank you.")]
        case Outcome.GRANTED if decision.opened:
            return [_("You can go in.")]
        case Outcome.GRANTED | Outcome.OUT_OF_SERVICE:
            return [CANNOT_OPEN, ASK]
        case Outcome.NO_MATCH | Outcome.AMBIGUOUS:
            again = _("To try again, type your ID.") if screen.needs_id else _("Lift it and try again.")
            return [_("Hand not recognised."), again, *_or_pin(screen)]
        case Outcome.WRONG_PIN if screen.pin == "also":
            return [_("That PIN was not recognised.")]
        case Outcome.WRONG_PIN:
            return [_("That ID and PIN were not recognised.")]
        case Outcome.DELAYED if decision.reason is Reason.KEYPAD_SLOWED:
            return [_("Too many wrong PINs at this door."), _wait(decision.wait), _("Or use your hand.")]
        case Outcome.DELAYED:
            return [_("Too many tries for this ID."), _wait(decision.wait)]
    return REASONS.get(decision.reason, [ASK])


def _wait(seconds: int) -> str:
    return _("Wait {seconds} s.") if seconds < 120 else _("Wait {minutes} min.")


def _or_pin(screen: Snapshot) -> list[str]:
    return [OR_PIN] if screen.pin_works else []
