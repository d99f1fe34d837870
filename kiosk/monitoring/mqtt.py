"""Events and state for an MQTT broker. It subscribes to nothing, so no message can open the door."""

import importlib.util
import json
import re
from datetime import UTC, datetime

from kiosk.door.door import Door
from kiosk.door.events import Event, Timing
from kiosk.monitoring import home_assistant
from kiosk.monitoring.broker import Link, tls_context
from kiosk.settings.sections import MqttSettings, Settings, SettingsError

# What the broker says of a kiosk that has stopped or died, perhaps in the middle of a pulse.
UNKNOWN_STATE = {"in_service": False, "faults": [], "lockdown": None, "unlocked": None, "door_open": None}


def check(settings: MqttSettings) -> None:
    """Raise `SettingsError` if these settings could never work on this installation."""
    if settings.host and not importlib.util.find_spec("paho"):
        raise SettingsError("mqtt.host needs an extra: pip install 'hand-kiosk[mqtt]'.")
    if settings.host and settings.tls:
        tls_context(settings)


class Topics:
    """One door's topics. Two must change when it dies, and a connection has one will, so there are two."""

    def __init__(self, settings: Settings) -> None:
        self._root = f"{settings.mqtt.topic.rstrip('/')}/{re.sub('[/#+]', '_', settings.door.name)}"
        self._availability = Link(settings.mqtt, f"{self._root}/availability", "offline")
        self._state = Link(settings.mqtt, f"{self._root}/state", json.dumps(UNKNOWN_STATE))
        self._described: tuple[Settings | None, dict[str, str]] = None, {}

    @property
    def problem(self) -> str | None:
        return self._availability.problem or self._state.problem

    def keep(self, settings: Settings, state: object) -> None:
        if settings is not self._described[0]:
            self._described = settings, home_assistant.discovery(settings, self._root)
        self._state.retain({f"{self._root}/state": json.dumps(state)})
        self._availability.retain({f"{self._root}/availability": "online", **self._described[1]})

    def announce(self, event: object) -> None:
        self._state.send(f"{self._root}/event", json.dumps(event))

    def close(self) -> None:
        self._state.close()
        self._availability.close()


class Publisher:
    def __init__(self, door: Door) -> None:
        self._door = door
        self._settings = MqttSettings()
        self._topics: Topics | None = None
        door.listeners.append(self._announce)

    def follow(self) -> None:
        """Call often: takes up changed settings, and publishes the state if it is new."""
        settings, health = self._door.settings, self._door.health()
        if settings.mqtt != self._settings:
            self.stop()
            self._settings = settings.mqtt
            self._topics = Topics(settings) if settings.mqtt.host else None
        self._door.monitor.warn("mqtt", self._topics.problem if self._topics else None)
        if self._topics:
            facts = {name: getattr(health, name) for name in ("lockdown", "unlocked", "door_open")}
            self._topics.keep(settings, {"in_service": health.ok, "faults": sorted(health.faults), **facts})

    def stop(self) -> None:
        topics, self._topics = self._topics, None
        if topics:
            topics.close()

    def _announce(self, news: Event | Timing) -> None:
        if isinstance(news, Event) and (topics := self._topics):
            time = datetime.now(UTC).isoformat(timespec="milliseconds")
            facts = {
                "kind": news.kind,
                "reason": news.reason or "",
                "detail": news.detail,
                "attempt": news.attempt,
                "person": news.person_id,
            }
            topics.announce({"time": time, "door": self._door.settings.door.name, **facts})
