"""The old and new values that an event carries when it changes who may enter."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from pydantic import TypeAdapter, ValidationError

from enrollment import times

Values = dict[str, Any]

DATES = ("valid_from", "valid_until", "kept_since")
WORDS_FOR_NONE = {"doors": "every door", "schedule": "any hour", "valid_until": "no end"}


@dataclass(frozen=True)
class Change:
    """Each side is whole, so that the past can be rebuilt from it. Never a person's name, ID or card."""

    old: Values | None  # None: there was none before
    new: Values | None  # None: it is gone
    group: str | None = None  # which one changed, if it was not the event's person
    schedule: str | None = None
    holiday: str | None = None

    def encode(self) -> str:
        return _JSON.dump_json(self, exclude_defaults=True).decode()

    @staticmethod
    def decode(stored: str | None) -> "Change | None":
        try:
            return _JSON.validate_json(stored) if stored else None
        except ValidationError:  # altered, as `log verify` will say
            return None

    def describe(self, zone: tzinfo) -> str:
        """Such as "groups: Lab → Lab, Vault; valid until: no end → 2030-12-31"."""
        sides = [side for side in (self.old, self.new) if side is not None]
        parts = []
        for name in sides[0] if sides else ():
            words = list(dict.fromkeys(_words(name, side.get(name), zone) for side in sides))
            is_telling = sides[0][name] or name in ("groups", "doors", "schedule")
            if len(words) == 2 or (len(sides) == 1 and is_telling):
                parts.append(f"{name.replace('_', ' ')}: {' → '.join(words)}")
        return "; ".join(parts)


_JSON = TypeAdapter(Change)


def _words(name: str, value: Any, zone: tzinfo) -> str:
    match value:
        case None:
            return WORDS_FOR_NONE.get(name, "none")
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(map(str, value)) or "none"
        case str() if name in DATES:
            try:
                return times.show(datetime.fromisoformat(value), zone, end=name == "valid_until")
            except (ValueError, OverflowError):
                return "[altered]"
    return str(value)
