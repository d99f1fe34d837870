"""Events and state for an MQTT broker. It subscribes to nothing, so no message can open the door."""

import importlib.util
import json
import re
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from kiosk.door.door import Door
from kiosk.door.events import Event, Timing
from kiosk.settings.sections import MqttSettings, SettingsError

KEEPALIVE_SECONDS = 15
RECONNECT_SECONDS = (1, 10)  # at first, and at most
FAREWELL_SECONDS = 1.0
MAX_UNSENT = 1000  # for a broker that has frozen


def check(settings: MqttSettings) -> None:
    """Raise `SettingsError` if these settings could never work on this installation."""
    if settings.host and not importlib.util.find_spec("paho"):
        raise SettingsError("mqtt.host needs an extra: pip install 'hand-kiosk[mqtt]'.")
    if settings.host and settings.tls:
        _tls(settings)


class Publisher:
    def __init__(self, door: Door) -> None:
        self._door = door
        self._settings = MqttSettings()
        self._link: Link | None = None
        door.listeners.append(self._announce)

    def follow(self) -> None:
        """Call often: takes up changed settings, and publishes the state if it is new."""
        settings, health = self._door.settings, self._door.health()
        if settings.mqtt != self._settings:
            self.stop()
            self._settings = settings.mqtt
            self._link = Link(settings.mqtt, settings.door.name) if settings.mqtt.host else None
        self._door.condition.warn("mqtt", self._link.problem if self._link else None)
        if self._link:
            facts = {name: getattr(health, name) for name in ("lockdown", "unlocked", "door_open")}
            self._link.keep_state({"in_service": health.ok, "faults": sorted(health.faults), **facts})

    def stop(self) -> None:
        link, self._link = self._link, None
        if link:
            link.close()

    def _announce(self, news: Event | Timing) -> None:
        if isinstance(news, Event) and (link := self._link):
            time = datetime.now(UTC).isoformat(timespec="milliseconds")
            facts = {
                "kind": news.kind,
                "reason": news.reason,
                "attempt": news.attempt,
                "person": news.person_id,
            }
            link.send("event", {"time": time, "door": self._door.settings.door.name, **facts})


class Link:
    """paho's own thread connects and reconnects. What happens while it cannot is not sent late."""

    def __init__(self, settings: MqttSettings, door: str) -> None:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        self.problem: str | None = None
        self._broker = f"The MQTT broker {settings.host}:{settings.port}"
        self._topic = f"{settings.topic.rstrip('/')}/{re.sub('[/#+]', '_', door)}"
        self._state: object = None
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect, client.on_connect_fail = self._connected, self._unreachable
        client.will_set(f"{self._topic}/availability", "offline", qos=1, retain=True)
        client.max_queued_messages_set(MAX_UNSENT)
        client.reconnect_delay_set(*RECONNECT_SECONDS)
        if settings.username:
            client.username_pw_set(settings.username, settings.password)
        if settings.tls:
            client.tls_set_context(_tls(settings))
        client.connect_async(settings.host, settings.port, KEEPALIVE_SECONDS)
        client.loop_start()

    def send(self, topic: str, message: object, *, retain: bool = False) -> bool:
        if not self._client.is_connected():
            return False
        return not self._client.publish(f"{self._topic}/{topic}", json.dumps(message), 1, retain).rc

    def keep_state(self, state: object) -> None:
        if state != self._state and self.send("state", state, retain=True):
            self._state = state

    def close(self) -> None:
        if self._client.is_connected():
            with suppress(RuntimeError, ValueError):  # the broker went first, and has our will
                self._say("offline").wait_for_publish(FAREWELL_SECONDS)
        self._client.disconnect()
        # This waits for paho's thread, which may be deep in a name lookup.
        threading.Thread(target=self._client.loop_stop, daemon=True).start()

    def _say(self, availability: str) -> Any:
        return self._client.publish(f"{self._topic}/availability", availability, qos=1, retain=True)

    def _connected(self, _client: object, _data: object, _flags: object, code: Any, _details: object) -> None:
        self.problem = f"{self._broker} refused the kiosk: {code}. Check [mqtt]." if code.is_failure else None
        if not code.is_failure:
            self._say("online")
            self._state = None  # a restarted broker may have forgotten it

    def _unreachable(self, *_: object) -> None:
        self.problem = f"{self._broker} cannot be reached, or its certificate is not trusted. Check [mqtt]."


def _tls(settings: MqttSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.ca_file)
    except OSError:
        raise SettingsError(
            f"mqtt.ca_file: {settings.ca_file} is missing, or holds no certificate."
        ) from None
