"""A running daemon: reloads, commands, metrics and the watchdog."""

import os
import signal
import socket
import stat
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from drivers.scanners.folder import FolderScanner
from enrollment.access.orders import Order, Verb
from kiosk.daemon import control
from kiosk.daemon.daemon import Daemon
from kiosk.daemon.messages import GiveOrder, ScanGlass
from kiosk.door.capture import capture
from tests.support import faults
from tests.support.harness import COMMAND, Site, hand, until


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("life") / ("a path too long for a socket " * 4)) as site:
        site.configure(matching={"threshold": 0.01})
        site.enroll(1)
        yield site.start()


@pytest.fixture
def systemd(tmp_path, monkeypatch):
    """Returns the messages that have come since it was last called."""

    def heard():
        messages = []
        with suppress(BlockingIOError):
            while True:
                messages += manager.recv(1000).decode().splitlines()
        return messages

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as manager:
        monkeypatch.chdir(tmp_path)
        manager.bind("notify")
        monkeypatch.setenv("NOTIFY_SOCKET", "notify")
        yield heard


def refused_reload(site, because):
    site.process.send_signal(signal.SIGHUP)
    until(lambda: because in site.health()["warnings"].get("config", ""))


def test_an_unsafe_threshold_is_not_obeyed_and_a_bad_reload_keeps_the_last_good_settings(site):
    assert "keeps to the stranger bound" in site.health()["warnings"]["threshold"]
    assert site.present(hand(2, 5)).kind == "no_match"
    site.reload(matching={"threshold": "eer"}, door={"unlock_seconds": 0.3})
    until(lambda: not site.health()["warnings"])

    site.configure(matching={"threshold": 0.01}, door={"unlock_seconds": 9})
    refused_reload(site, "every stranger")
    site.configure(matching={"threshold": "eer"}, door={"name": "other"})
    refused_reload(site, "needs a restart")
    site.config.write_text("[door")
    refused_reload(site, "not valid TOML")
    assert site.present(hand(1, 5)).kind == "granted"
    assert [pulse.timer for pulse in site.twin.pulses] == [0.3]

    site.reload(matching={"threshold": 0.99}, door={"name": "main"})
    assert site.present(hand(1, 5)).kind == "no_match"
    site.reload(matching={"threshold": "eer"})
    assert "config" not in site.health()["warnings"]


def test_commands_reach_the_relay_through_the_daemon_and_a_reload_moves_it_locked(site):
    site.reload(door={"unlock_seconds": 60})
    assert site.cli("open", "--reason", "Wiring").stdout == "Opened.\n"
    assert (site.twin.unlocked, site.events("granted")[-1].note) == (True, "Wiring")
    assert site.cli("lock").stdout == "Locked.\n"
    assert not site.twin.unlocked

    site.cli("open", "--reason", "Wiring")
    site.reload(relay={"channel": 2}, door={"unlock_seconds": 0.2})
    until(lambda: not site.twin.unlocked)
    site.cli("open", "--reason", "Wiring")
    assert [pulse.channel for pulse in site.twin.pulses[-3:]] == [1, 1, 2]


def test_a_second_daemon_is_refused_and_the_socket_is_private(site):
    second = subprocess.run([*COMMAND, "--config", site.config, "run"], capture_output=True, text=True)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    assert stat.S_IMODE(site.config.with_suffix(".sock").stat().st_mode) == 0o600
    for request in [GiveOrder.model_construct(), GiveOrder(order=Order(Verb.OPEN, "me")), ScanGlass()]:
        with pytest.raises(control.ControlError, match=r"does not know|is empty|Borrow"):
            control.ask(site.config, request)
    assert not site.faults()


def test_metrics_count_outcomes_times_and_faults_and_name_nobody(site):
    site.add_with_pin("secret-id")
    before = site.metrics()
    site.present(hand(1, 5))
    site.type_pin("secret-id", "000000")
    with faults.relay_unplugged(site):
        until(site.faults)
        assert list(site.get("/healthz").json()["faults"]) == ["relay"]
    until(lambda: not site.faults())
    after = site.metrics()
    counted = ["attempts_total granted", "attempts_total wrong_pin", "faults_total relay"]
    counted += ["scan_seconds_count", "match_seconds_count"]
    assert [after[name] - before[name] for name in counted] == [1] * 5
    assert (after["in_service"], after["part_up relay"]) == (1, 1)
    assert "secret-id" not in site.get("/metrics").text + site.output.read_text()


def test_the_door_follows_a_backup_a_new_key_an_erasure_and_a_restore(site):
    site.enroll(3)
    backup = site.folder / "site.backup"
    for command in (["backup", backup], ["people", "erase", "3", "--yes"]):
        assert site.cli(*command).exit_code == 0
    site.enroll(4)
    assert [site.present(hand(person, 5)).kind for person in (3, 4)] == ["no_match", "granted"]
    for command in (["restore", backup, "--replace"], ["key", "rotate"]):
        assert site.cli(*command).exit_code == 0
    assert [site.present(hand(it, 5)).kind for it in (3, 4, 1)] == ["no_match", "no_match", "granted"]


def test_the_watchdog_is_fed_through_a_fault_but_not_while_a_loop_is_stuck(tmp_path, systemd, monkeypatch):
    monkeypatch.setattr("kiosk.daemon.daemon.WATCHDOG_SECONDS", 0.02)
    monkeypatch.setattr(capture, "SPARE_SECONDS", 0)
    moving, pressed, heard = threading.Event(), FolderScanner.pressed, []

    def hear(message):
        until(lambda: heard.extend(systemd()) or message in heard)

    def script(site):
        try:
            moving.set()
            hear("WATCHDOG=1")
            with faults.relay_unplugged(site):
                hear("STATUS=Out of service: relay")
            moving.clear()
            until(lambda: "Capture" in site.health()["warnings"].get("watchdog", ""))
            systemd()
            time.sleep(0.3)
            return systemd(), site.get("/healthz").status_code
        finally:
            moving.set()
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(FolderScanner, "pressed", lambda it: moving.wait() and pressed(it))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)}
    with Site(tmp_path) as site, ThreadPoolExecutor() as pool:
        site.configure(scanner={"deadline_seconds": 0.5})
        try:
            with Daemon(site.config) as daemon:
                daemon.catch_signals()
                while_stuck = pool.submit(script, site)
                daemon.serve()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    assert (heard[0], while_stuck.result(), systemd()[-1]) == ("READY=1", ([], 503), "STOPPING=1")
