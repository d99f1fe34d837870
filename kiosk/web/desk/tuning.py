"""The threshold in force, the scores behind it, and what another would do. Nothing here changes a setting."""

import re
from dataclasses import dataclass, replace

from fastapi import APIRouter
from pydantic import ValidationError
from starlette.responses import Response

from enrollment.errors import Refused
from kiosk.door.roster import Roster
from kiosk.matching.model import Task
from kiosk.matching.threshold import Threshold, choose_threshold
from kiosk.settings import MatchingSettings
from kiosk.web import charts
from kiosk.web.desk.visit import Admin, Visit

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
def tuning(visit: Admin) -> Response:
    settings, roster = visit.door.settings, visit.door.roster()
    asked = visit.text("mode") or settings.door.mode
    task: Task = "identify" if asked == "hand" else "verify"
    in_force, what_if = roster.thresholds[task], None
    if "one_in" in visit.sent:
        try:
            what_if = _what_if(visit, roster, task)
        except Refused as refusal:
            visit = replace(visit, error=str(refusal))
    curves = roster.model.curves(roster.gallery.matcher, task)
    return visit.page(
        "tuning.html",
        task=task,
        settings=settings,
        configured=getattr(settings.matching, SETTING[task]),
        enrolled=len(roster.gallery.owners),
        in_force=in_force,
        what_if=what_if,
        curves=curves,
        charts=charts.draw(curves, [in_force.value, (what_if.threshold if what_if else in_force).value]),
        health=visit.door.health(),
    )


def _what_if(visit: Visit, roster: Roster, task: Task) -> WhatIf:
    one_in, typed = visit.text("one_in").strip(), visit.text("threshold").strip().lower()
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
        choose_threshold(roster.gallery, roster.model, task, tried.threshold, rate),
        ["[matching]", f"{SETTING[task]} = {value}", f"max_stranger_rate = {rate:.15f}".rstrip("0")],
    )
