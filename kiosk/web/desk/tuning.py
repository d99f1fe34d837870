"""The threshold in force, the scores behind it, and what another would do. Nothing here changes a setting."""

import re
from dataclasses import dataclass, replace

from fastapi import APIRouter
from pydantic import ValidationError
from starlette.responses import Response

from enrollment.errors import Refused
from kiosk.matching.model import Task
from kiosk.matching.threshold import Threshold, choose_threshold
from kiosk.recognition.recognizer import Recognizer
from kiosk.settings.sections import MatchingSettings
from kiosk.web.desk import charts
from kiosk.web.desk.request import Admin, DeskRequest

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


@router.get("")
def tuning(desk: Admin) -> Response:
    settings, recognizer = desk.door.settings, desk.door.recognizer()
    asked = desk.text("mode") or settings.door.mode
    task: Task = "identify" if asked == "hand" else "verify"
    in_force, what_if = recognizer.thresholds[task], None
    if "one_in" in desk.sent:
        try:
            what_if = _what_if(desk, recognizer, task)
        except Refused as refusal:
            desk = replace(desk, error=str(refusal))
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


def _what_if(desk: DeskRequest, recognizer: Recognizer, task: Task) -> WhatIf:
    one_in, typed = desk.text("one_in").strip(), desk.text("threshold").strip().lower()
    if not WHOLE_NUMBER.fullmatch(one_in):
        raise Refused(ADVICE["max_stranger_rate"])
    rate = float(f"{1 / int(re.sub('[^0-9]', '', one_in)):.3g}")
    try:  # checked as the config file would be
        threshold = "eer" if typed in ("", "eer") else float(typed.replace(",", "."))
        tried = MatchingSettings.model_validate({"max_stranger_rate": rate, "threshold": threshold})
    except ValidationError as error:
        raise Refused(ADVICE[str(error.errors()[0]["loc"][0])]) from None
    except ValueError:
        raise Refused(ADVICE["threshold"]) from None
    value = '"eer"' if tried.threshold == "eer" else tried.threshold
    return WhatIf(
        choose_threshold(recognizer.gallery, recognizer.model, task, tried.threshold, rate),
        ["[matching]", f"{SETTING[task]} = {value}", f"max_stranger_rate = {rate:.15f}".rstrip("0")],
    )
