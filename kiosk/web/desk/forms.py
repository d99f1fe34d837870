"""What a form sends: its fields, as a model, and the state that it was made from."""

import hashlib
from typing import Annotated, Any, TypeVar

from fastapi import Form, Query
from pydantic import BaseModel, model_validator

from enrollment.errors import Conflict

TIME_SUFFIX = "_time"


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
            "Look at it as it is now, and try again."
        )


def fingerprint(state: object) -> str:
    """Of any value whose repr says all of it, in a fixed order: so a dataclass or a list, but no set."""
    return hashlib.sha256(repr(state).encode()).hexdigest()[:32]
