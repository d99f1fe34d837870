"""What the door's browser is told. It gets each text in every language, and so switches by itself."""

import hashlib
from datetime import datetime, timedelta
from importlib.metadata import version
from typing import Any

from kiosk.door.capture.snapshot import Prompt, Snapshot
from kiosk.languages import languages
from kiosk.settings.sections import Settings
from kiosk.web.screen import words

NO_USE_FOR_AN_ID = (Prompt.LOCKDOWN, Prompt.FAULT, Prompt.STARTING, Prompt.GUIDANCE, Prompt.TYPE_PIN)


class View:
    """Of one reading of the settings."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.languages = languages.spoken(settings.site)
        self.labels = [
            {
                "code": language.code,
                "direction": language.direction,
                "labels": {key: language.say(text) for key, text in words.LABELS.items()},
            }
            for language in self.languages
        ]
        # A page that was made from anything else loads itself again.
        made_from = version("hand-kiosk"), settings.door.name, self.labels
        self.edition = hashlib.sha256(repr(made_from).encode()).hexdigest()[:12]

    def of(self, screen: Snapshot, now: datetime) -> dict[str, Any]:
        """Never the decision itself, which holds a score and whom it refused."""
        awaits_pin = screen.prompt is Prompt.TYPE_PIN
        until = self._time(screen.unlocked_until, now) if screen.unlocked_until else ""
        return {
            "edition": self.edition,
            "clock": self._time(now, now),
            "state": screen.state,
            "attempt": screen.attempt,
            "progress": screen.progress,
            "unlocked": screen.unlocked,
            "held_id": screen.held_id,
            "can_scan": screen.can_scan,
            "takes_id": screen.needs_id and screen.prompt not in NO_USE_FOR_AN_ID,
            "takes_pin": screen.pin_works and not awaits_pin,
            "awaits_pin": awaits_pin,
            "words": {
                it.code: {"title": words.title(screen, it, until), "message": words.message(screen, it)}
                for it in self.languages
            },
        }

    def _time(self, when: datetime, now: datetime) -> str:
        local = when.astimezone(self.settings.site.zone)
        return f"{local:%H:%M}" if when - now < timedelta(days=1) else f"{local:%Y-%m-%d %H:%M}"
