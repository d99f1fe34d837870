"""MQTT, against a real Mosquitto on loopback."""

import json
import re
import shutil
import signal
import socket
import subprocess
from contextlib import closing

import jinja2
import pytest

from kiosk.monitoring.broker import Link
from kiosk.settings.sections import MqttSettings, WebSettings
from kiosk.web.server import certificate
from tests.support.harness import Site, hand, until

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
TOPIC = "hand-kiosk/main"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Broker:
    """With a subscriber to everything."""

    def __init__(self, folder):
        self.port = free_port()
        self.log, self._config = folder / "broker.log", folder / "mosquitto.conf"
        self._config.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\nlog_type all\n")
        self.process = None

    def add_tls_listener(self, password):
        """Returns its port, and the certificate to trust."""
        folder, port = self.log.parent, free_port()
        crt, key, passwords = folder / "broker.crt", folder / "broker.key", folder / "passwords"
        certificate.create(WebSettings(certificate=crt, key=key), ["127.0.0.1"])
        subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "door", password], check=True)
        self._config.write_text(
            f"user root\nper_listener_settings true\n{self._config.read_text()}listener {port} 127.0.0.1\n"
            f"certfile {crt}\nkeyfile {key}\npassword_file {passwords}\n"
        )
        return port, crt

    def retained(self):
        """What a subscriber would take for the truth."""
        return dict(self._messages)

    def start(self):
        paho = pytest.importorskip("paho.mqtt.client", reason="needs the mqtt extra")
        with self.log.open("a") as log:
            self.process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=log)
        self._messages = []
        self.client = client = paho.Client(paho.CallbackAPIVersion.VERSION2, "test")
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_message = lambda _, __, it: self._messages.append((it.topic, it.payload.decode()))
        client.connect_async("127.0.0.1", self.port)
        client.reconnect_delay_set(0.1, 0.1)
        client.loop_start()
        until(client.is_connected)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.client.loop_stop()

    def heard(self, topic):
        return [payload for name, payload in self._messages if name == f"{TOPIC}/{topic}"]


@pytest.fixture
def broker(tmp_path):
    if not MOSQUITTO:
        pytest.skip("needs a broker: apt-get install mosquitto")
    broker = Broker(tmp_path)
    yield broker
    broker.stop()


def as_home_assistant_shows(messages):
    shown = {}
    for topic, payload in messages.items():
        if topic.startswith("homeassistant/") and payload:
            sensor = json.loads(payload)
            assert "command_topic" not in sensor and sensor["availability_topic"] in messages
            source = json.loads(messages[sensor["state_topic"]])
            value = jinja2.Template(sensor["value_template"]).render(value_json=source)
            words = {sensor.get("payload_on"): "on", sensor.get("payload_off"): "off"}
            shown[sensor["name"]] = words.get(value, value)
    return shown


def test_tls_and_a_password_work_and_each_failure_names_its_cause(broker):
    port, crt = broker.add_tls_listener("s3cret")
    broker.start()
    good = {"host": "127.0.0.1", "port": port, "tls": True, "ca_file": crt}
    good |= {"username": "door", "password": "s3cret"}
    for change, cause in [
        ({"ca_file": None}, "not trusted: self.signed"),
        ({"host": "localhost"}, "not trusted: Hostname mismatch"),
        ({"password": "wrong"}, "refused the kiosk: Not authorized"),
        ({"tls": False}, "Check mqtt.port and mqtt.tls"),
        ({"port": broker.port}, "Check mqtt.port and mqtt.tls"),
        ({"port": free_port()}, "Connection refused"),
    ]:
        with closing(Link(MqttSettings(**good | change), f"{TOPIC}/availability", "offline")) as link:
            assert re.search(cause, until(lambda link=link: link.problem))
    with closing(Link(MqttSettings(**good), f"{TOPIC}/availability", "offline")) as link:
        until(lambda: link.send(f"{TOPIC}/event", "over TLS"))
        until(lambda: broker.heard("event") == ["over TLS"])


def test_a_dead_connections_will_cannot_outlive_the_next_connection(broker):
    broker.start()
    settings, topic = MqttSettings(host="127.0.0.1", port=broker.port), f"{TOPIC}/availability"
    dead = Link(settings, topic, "offline")
    until(lambda: dead.retain({topic: "online"}) or broker.heard("availability"))
    dead._client.loop_stop()  # as after a power cut: the broker still holds the socket
    with closing(Link(settings, topic, "offline")) as link:
        until(lambda: link.retain({topic: "online"}) or broker.heard("availability").count("online") == 2)
        dead._client.socket().close()
        link.send(topic, "still here")
        until(lambda: "still here" in broker.heard("availability"))
        assert broker.heard("availability")[-2:] == ["online", "still here"]
        assert "already connected" in broker.log.read_text()


def test_it_publishes_only_and_no_broker_can_hold_up_the_door(tmp_path, broker):
    with Site(tmp_path, mqtt={"host": "127.0.0.1", "port": broker.port}) as site:
        site.enroll(1, name="Ada Lovelace")
        site.start()
        until(lambda: "cannot be reached" in site.health()["warnings"].get("mqtt", ""))
        assert site.present(hand(1, 5)).kind == "granted"

        broker.start()
        for topic in ("", "/open", "/set", "/command"):
            broker.client.publish(TOPIC + topic, "OPEN", retain=True)
        until(lambda: broker.heard("availability") == ["online"] and broker.heard("state"))
        site.reload(door={"unlock_seconds": 60})
        granted = site.present(hand(1, 5))
        until(lambda: len(broker.heard("event")) == 3)
        _, event, _ = map(json.loads, broker.heard("event"))  # the earlier grant is not sent late
        assert event.pop("time")
        assert event == {"door": "main", "kind": "granted", "reason": "hand", "detail": "", "person": "1"} | {
            "attempt": granted.attempt
        }
        state = {"in_service": True, "faults": [], "lockdown": False, "unlocked": True, "door_open": None}
        until(lambda: json.loads(broker.heard("state")[-1]) == state)
        assert as_home_assistant_shows(broker.retained()) == {
            "Lock": "on",
            "Out of service": "off",
            "Lockdown": "off",
            "Last event": "relay_confirmed",
        }

        broker.process.send_signal(signal.SIGSTOP)
        assert site.present(hand(1, 5)).kind == "granted"
        broker.process.send_signal(signal.SIGCONT)

        for how in (signal.SIGKILL, signal.SIGTERM):
            site.stop(how)
            until(lambda: broker.heard("availability")[-1] == "offline")
            until(lambda: as_home_assistant_shows(broker.retained())["Lock"] == "None")
            assert json.loads(broker.heard("state")[-1])["in_service"] is False
            if how == signal.SIGKILL:
                site.start()
                until(lambda: broker.heard("availability")[-1] == "online")
        assert len(site.twin.pulses) == 3
        assert broker.log.read_text().count("Received SUBSCRIBE") == 1  # ours


def test_a_plain_install_runs_and_names_each_missing_extra(tmp_path):
    hidden = tmp_path / "hidden"
    hidden.mkdir()
    extras = ["paho", "psycopg", "osdp"]
    (hidden / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({extras}))")
    with Site(tmp_path) as site:
        site.env["PYTHONPATH"] = str(hidden)
        site.enroll(1)
        assert site.start().present(hand(1, 5)).kind == "granted"

        site.reload(relay={"driver": "osdp"})
        (tmp_path / "osdp.key").write_text("ab" * 16)
        until(lambda: "extra" in site.faults().get("relay", ""))
        site.configure(mqtt={"host": "127.0.0.1"})
        site.process.send_signal(signal.SIGHUP)
        until(lambda: "hand-kiosk[mqtt]" in site.health()["warnings"].get("config", ""))
