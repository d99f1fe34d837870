"""What a form sends: its fields, as a model, and the state that it was made from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from fastapi import Form, Query
from pydantic import BaseModel, model_validator
from starlette.datastructures import FormData

from enrollment.errors import Conflict

TIME_SUFFIX = "_time"
WAS = "was."  # before a field's name: what it held when its page was made


class Fields(BaseModel):
    """Mostly plain texts with defaults: the rules are the workflows', whose refusals say what to do."""

    @model_validator(mode="before")
    @classmethod
    def _join_dates_and_times(cls, sent: dict[str, Any]) -> dict[str, Any]:
        """No browser has one control for a date whose time is optional, so `ui.when` makes two."""
        times = {name: time for name in cls.model_fields if (time := sent.get(name + TIME_SUFFIX))}
        return sent | {name: f"{sent.get(name, '')} {time}".strip() for name, time in times.items()}


Model = TypeVar("Model", bound=Fields)
Posted = Annotated[Model, Form()]
Asked = Annotated[Model, Query()]


class Stale(Conflict):
    def __init__(self) -> None:
        super().__init__(
            "Nothing was done, because this was changed while your page was open. "
            "Here it is as it is now: check it, and try again."
        )


@dataclass(frozen=True)
class Draft:
    """A form that was stale or cancelled. Only what its user changed is laid over what is saved now."""

    form: FormData = field(default_factory=FormData)

    def text(self, name: str, saved: str) -> tuple[str, str]:
        """What the field shows, and any typed text that had to give way to a colleague's."""
        typed = f"{self.form.get(name, '')} {self.form.get(name + TIME_SUFFIX, '')}".strip()
        was = str(self.form.get(WAS + name, "")).split()
        if name not in self.form or typed.split() in (was, saved.split()):
            return saved, ""
        return (typed, "") if was == saved.split() else (saved, typed)

    def ticks(self, name: str, saved: Sequence[str]) -> set[str]:
        if WAS + name not in self.form:
            return set(saved)
        was, ticked = (set(map(str, self.form.getlist(key))) for key in (WAS + name, name))
        return (set(saved) | (ticked - was)) - (was - ticked)


def fingerprint(state: object) -> str:
    """Of any value whose repr says all of it, in a fixed order: so a dataclass or a list, but no set."""
    return hashlib.sha256(repr(state).encode()).hexdigest()[:32]
