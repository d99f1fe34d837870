"""MQTT, against a real Mosquitto on loopback."""

import json
import shutil
import signal
import socket
import subprocess

import pytest

from tests.support.harness import Site, hand, until

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
TOPIC = "hand-kiosk/main"


class Broker:
    """With a subscriber to everything."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.log, self._config = folder / "broker.log", folder / "mosquitto.conf"
        self._config.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\nlog_type all\n")
        self.process = None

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
        assert event == {"door": "main", "kind": "granted", "reason": "hand", "person": "1"} | {
            "attempt": granted.attempt
        }
        state = {"in_service": True, "faults": [], "lockdown": False, "unlocked": True, "door_open": None}
        until(lambda: json.loads(broker.heard("state")[-1]) == state)

        broker.process.send_signal(signal.SIGSTOP)
        assert site.present(hand(1, 5)).kind == "granted"
        broker.process.send_signal(signal.SIGCONT)

        for how in (signal.SIGKILL, signal.SIGTERM):
            site.stop(how)
            until(lambda: broker.heard("availability")[-1] == "offline")
            if how == signal.SIGKILL:
                site.start()
                until(lambda: broker.heard("availability")[-1] == "online")
        assert len(site.twin.pulses) == 3
        assert broker.log.read_text().count("Received SUBSCRIBE") == 1  # ours


def test_a_plain_install_runs_and_names_each_missing_extra(tmp_path):
    hidden = tmp_path / "hidden"
    hidden.mkdir()
    extras = ["paho", "psycopg", "osdp", "sane", "_sane"]
    (hidden / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({extras}))")
    with Site(tmp_path) as site:
        site.env["PYTHONPATH"] = str(hidden)
        site.enroll(1)
        assert site.start().present(hand(1, 5)).kind == "granted"

        site.reload(scanner={"driver": "sane", "device": "pnm:0"}, relay={"driver": "osdp"})
        (tmp_path / "osdp.key").write_text("ab" * 16)
        until(lambda: sum("extra" in cause for cause in site.faults().values()) == 2)
        site.configure(mqtt={"host": "127.0.0.1"})
        site.process.send_signal(signal.SIGHUP)
        until(lambda: "hand-kiosk[mqtt]" in site.health()["warnings"].get("config", ""))
