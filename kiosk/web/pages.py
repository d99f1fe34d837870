"""Turning templates into pages."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from enrollment.text import printable
from kiosk.web import kinds
from kiosk.workflows.alarms import headline

RAREST = 1e-9
PROBLEM_TITLES = {
    400: "That did not work",
    403: "Not allowed",
    404: "Not found",
    405: "Not found",
    413: "Too large",
    421: "Wrong address",
    500: "Something went wrong",
    503: "Not available just now",
}


def render(template: str, context: Mapping[str, Any], status: int = 200) -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template(template).render(context), status)


def problem(status: int, message: str) -> HTMLResponse:
    """A page that needs neither the store nor a session."""
    title = PROBLEM_TITLES.get(status, PROBLEM_TITLES[400])
    return render("problem.html", {"title": title, "message": printable(message)}, status)


def moment(when: datetime, zone: tzinfo, seconds: bool = False) -> str:
    local = when.astimezone(zone)
    return f"{local.day} {local:%b %Y, %H:%M}{f':{local:%S}' if seconds else ''}"


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def one_in(rate: float) -> str:
    """An estimated chance, to no more figures than it deserves."""
    if rate < RAREST:
        return "under 1 in a billion"
    return f"1 in {float(f'{1 / rate:.2g}'):,.0f}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "moment": moment,
    "counted": counted,
    "sentence": sentence,
    "one_in": one_in,
    "look": kinds.look,
    "headline": headline,
}
