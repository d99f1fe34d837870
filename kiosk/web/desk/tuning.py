"""The threshold in force, the scores behind it, and what another would do. Nothing here changes a setting."""

import itertools
import json
import re
from dataclasses import dataclass
from decimal import Context

from fastapi import APIRouter
from pydantic import ValidationError
from starlette.responses import Response

from enrollment.errors import Refused
from kiosk.matching.model import Task
from kiosk.matching.threshold import Threshold
from kiosk.recognition.recognizer import Recognizer
from kiosk.settings.sections import MatchingSettings
from kiosk.web.desk import charts
from kiosk.web.desk.forms import Asked, Fields
from kiosk.web.desk.request import Admin

SETTING: dict[Task, str] = {"identify": "threshold", "verify": "verify_threshold"}
WHOLE_NUMBER = re.compile(r"[1-9][0-9]{0,2}([, .][0-9]{3}){1,5}|[1-9][0-9]{0,17}")
ADVICE = {
    "max_stranger_rate": "Write the stranger rate as a whole number from 20 to a trillion, such as 10,000.",
    "threshold": "Write the threshold as a score between -1 and 1, such as 0.12, or leave it empty.",
}

router = APIRouter(prefix="/tuning")


@dataclass(frozen=True)
class WhatIf:
    threshold: Threshold
    lines: list[str]  # for the config file
    outgrown: str | None  # the other mode's setting, if its number is too loose for this stranger rate


class Trial(Fields):
    mode: str = ""
    one_in: str | None = None
    threshold: str = ""


@router.get("")
def tuning(desk: Admin, trial: Asked[Trial]) -> Response:
    settings, recognizer = desk.door.settings, desk.door.recognizer()
    task: Task = "identify" if (trial.mode or settings.door.mode) == "hand" else "verify"
    in_force, what_if = recognizer.thresholds[task], None
    if trial.one_in is not None:
        try:
            what_if = _what_if(settings.matching, recognizer, task, _rate(trial.one_in), trial.threshold)
        except Refused as refusal:
            desk = desk.refused(refusal)
    curves = recognizer.model.curves(recognizer.gallery.matcher, task)
    return desk.page(
        "tuning.html",
        task=task,
        settings=settings,
        configured=getattr(settings.matching, SETTING[task]),
        enrolled=len(recognizer.gallery.owners),
        in_force=in_force,
        what_if=what_if,
        curves=curves,
        charts=charts.draw(curves, [in_force.value, (what_if.threshold if what_if else in_force).value]),
        health=desk.door.health(),
    )


def _what_if(now: MatchingSettings, recognizer: Recognizer, task: Task, rate: str, typed: str) -> WhatIf:
    """Judged as a reload would judge it: the stranger rate binds the thresholds of both modes."""
    typed = typed.strip().lower()
    try:
        threshold = "eer" if typed in ("", "eer") else float(typed.replace(",", "."))
        checked = MatchingSettings.model_validate({"max_stranger_rate": float(rate), "threshold": threshold})
    except ValidationError as error:
        raise Refused(ADVICE[str(error.errors()[0]["loc"][0])]) from None
    except ValueError:
        raise Refused(ADVICE["threshold"]) from None
    changes = {SETTING[task]: checked.threshold, "max_stranger_rate": checked.max_stranger_rate}
    thresholds = recognizer.thresholds_under(now.model_copy(update=changes))
    outgrown = next(
        (SETTING[other] for other in SETTING if other != task and thresholds[other].refusal), None
    )
    lines = ["[matching]", f"{SETTING[task]} = {json.dumps(checked.threshold)}"]
    lines += [f'{outgrown} = "eer"'] if outgrown else []
    return WhatIf(thresholds[task], [*lines, f"max_stranger_rate = {rate}"], outgrown)


def _rate(typed: str) -> str:
    """One in so many, as the shortest decimal that reads back as the same whole number."""
    if not WHOLE_NUMBER.fullmatch(typed.strip()):
        raise Refused(ADVICE["max_stranger_rate"])
    one_in = int(re.sub("[^0-9]", "", typed))
    spellings = (Context(prec=digits).divide(1, one_in) for digits in itertools.count(1))
    return next(f"{rate:f}" for rate in spellings if round(1 / rate) == one_in)
