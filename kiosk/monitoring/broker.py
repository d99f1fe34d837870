"""A connection to an MQTT broker. It subscribes to nothing, so no message can open the door."""

import hashlib
import ssl
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kiosk.settings.sections import MqttSettings, SettingsError

KEEPALIVE_SECONDS = 15
RECONNECT_SECONDS = (1, 10)  # at first, and at most
FAREWELL_SECONDS = 1.0
MAX_UNSENT = 1000  # for a broker that has frozen
CLIENT_ID_LENGTH = 23  # the most that every broker must take


class Link:
    """paho's own thread connects and reconnects. What happens while it cannot is not sent late.

    Once the link ends, however it ends, the broker retains `last_word` on `topic`.
    """

    def __init__(self, settings: MqttSettings, topic: str, last_word: str) -> None:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        self.problem: str | None = None
        self._broker = f"The MQTT broker {settings.host}:{settings.port}"
        self._will = topic, last_word
        self._retained: dict[str, str] = {}
        self._answered = False  # on this connection
        self._client = client = Client(CallbackAPIVersion.VERSION2, _client_id(topic))
        client.on_connect = self._connected
        client.on_connect_fail = self._unreachable
        client.on_disconnect = self._disconnected
        client.will_set(*self._will, qos=1, retain=True)
        client.max_queued_messages_set(MAX_UNSENT)
        client.reconnect_delay_set(*RECONNECT_SECONDS)
        if settings.username:
            client.username_pw_set(settings.username, settings.password)
        if settings.tls:
            client.tls_set_context(tls_context(settings))
        client.connect_async(settings.host, settings.port, KEEPALIVE_SECONDS)
        client.loop_start()

    def send(self, topic: str, payload: str, *, retain: bool = False) -> bool:
        return self._client.is_connected() and not self._client.publish(topic, payload, 1, retain).rc

    def retain(self, payloads: Mapping[str, str]) -> None:
        """Call often: sends, by topic, whatever the broker does not hold yet."""
        retained = self._retained
        for topic, payload in payloads.items():
            if retained.get(topic) != payload and self.send(topic, payload, retain=True):
                retained[topic] = payload

    def close(self) -> None:
        if self._client.is_connected():
            with suppress(RuntimeError, ValueError):  # the broker went first, and has our will
                self._client.publish(*self._will, qos=1, retain=True).wait_for_publish(FAREWELL_SECONDS)
        self._client.disconnect()
        # This waits for paho's thread, which may be deep in a name lookup.
        threading.Thread(target=self._client.loop_stop, daemon=True).start()

    def _connected(self, _client: object, _data: object, _flags: object, code: Any, _details: object) -> None:
        self._answered = True
        self._retained = {}  # our will has replaced some of it, and a restarted broker may have lost the rest
        self.problem = f"{self._broker} refused the kiosk: {code}. Check [mqtt]." if code.is_failure else None

    def _disconnected(self, *_: object) -> None:
        if not self._answered:
            self.problem = f"{self._broker} hung up without an answer. Check mqtt.port and mqtt.tls."
        self._answered = False

    def _unreachable(self, *_: object) -> None:
        self.problem = f"{self._broker} {_cause(sys.exception())}"  # paho calls this as it handles the error


def tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError:
        raise SettingsError(
            f"mqtt.ca_file: {settings.ca_file} is missing, or holds no certificate."
        ) from None
    # Python 3.13 would refuse an authority without a key usage, which is what Mosquitto's own recipe makes.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _client_id(topic: str) -> str:
    """The same each time, so that the broker ends a dead connection, will and all, before the new one."""
    return f"handkiosk{hashlib.sha256(topic.encode()).hexdigest()}"[:CLIENT_ID_LENGTH]


def _cause(error: BaseException | None) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            cause = error.verify_message.rstrip(".")
            return f"has a certificate that is not trusted: {cause}. Check mqtt.host and mqtt.ca_file."
        case ssl.SSLError() | ConnectionResetError():
            return f"did not agree on TLS: {error.strerror}. Check mqtt.port and mqtt.tls."
    return f"cannot be reached: {getattr(error, 'strerror', None) or error}. Check mqtt.host and mqtt.port."
