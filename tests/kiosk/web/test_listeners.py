"""TLS, reloads, busy ports and stopping."""

import json
import socket
import ssl
import threading
from contextlib import ExitStack

import httpx
import pytest

from kiosk.daemon.daemon import Daemon
from kiosk.web.server import certificate
from tests.kiosk.web.test_security import DOOR
from tests.support.client import Client, words
from tests.support.harness import Site, until

TLS = {"desk_listen": "127.0.0.1:0"}


def trusting(site, daemon):
    context = ssl.create_default_context(cafile=site.settings.web.certificate)
    return Client(f"https://{daemon.web.desk_address}", verify=context)


def test_the_certificate_command(site):
    web = site.settings.web
    assert "without a port" in site.cli("certificate", "kiosk:8471").output
    assert not web.key.exists()
    assert "desk_listen" in site.cli("certificate").output
    assert "localhost" in certificate.names_in(web.certificate)
    assert web.key.stat().st_mode & 0o077 == 0
    assert site.cli("certificate", "Kiosk.example").exit_code == 1
    site.cli("certificate", "--replace", "Kiosk.example", "::1")
    assert certificate.names_in(web.certificate) == {"kiosk.example", "::1"}


def test_tls_serves_the_desk_and_nothing_of_the_door(site):
    site.configure(web=TLS)
    site.cli("certificate")
    with Daemon(site.config) as daemon, trusting(site, daemon) as client:
        assert "Secure" in client.log_in("admin").headers["set-cookie"]
        assert "People" in words(client.get("/desk/people"))
        assert client.get("/api/v1/people").json()["error"] == "unauthorized"  # a session is no token
        token = site.cli("tokens", "add", "gym", "--role", "viewer").stdout.strip()
        assert client.get("/api/v1/people", headers={"Authorization": f"Bearer {token}"}).is_success
        for method, path in [
            *DOOR,
            ("GET", "/healthz"),
            ("GET", "/metrics"),
            ("GET", "/door/static/door.js"),
        ]:
            assert client.request(method, path).status_code == 404, path
        assert client.get("/desk/", headers={"Host": "kiosk.example"}).status_code == 421

        site.cli("certificate", "--replace")
        daemon.web.reload()
        with trusting(site, daemon) as renewed:
            assert renewed.get("/desk/login").status_code == 200


def test_idle_connections_neither_pile_up_nor_shut_staff_out(site, monkeypatch):
    monkeypatch.setattr("kiosk.web.server.listener.MAX_CONNECTIONS", 10)
    site.configure(web=TLS)
    site.cli("certificate")
    with Daemon(site.config) as daemon, trusting(site, daemon) as client, ExitStack() as stack:
        address = "127.0.0.1", daemon.web.desk_address.port
        idle = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(15)]
        assert [connection.recv(1) for connection in idle[:5]] == [b""] * 5
        assert client.get("/desk/login").status_code == 200


def test_listeners_wait_for_their_port_and_certificate(site, monkeypatch):
    monkeypatch.setattr("kiosk.web.server.listener.RETRY_SECONDS", 0.05)
    site.add_with_pin("1")
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        site.configure(web=TLS | {"listen": f"127.0.0.1:{squatter.getsockname()[1]}"})
        with Daemon(site.config) as daemon:
            busy, missing = daemon.web.problems
            assert "Cannot listen" in busy and "hand-kiosk certificate" in missing
            until(lambda: daemon.door.health().ok)
            assert daemon.door.submit_pin("1", "482913").opened

            squatter.close()
            until(lambda: daemon.web.address)
            with Client(site.url) as client:
                assert client.get("/door/").status_code == 200
            site.cli("certificate")
            until(lambda: daemon.web.desk_address and not daemon.web.problems)


def test_a_stream_outlasts_a_reload_but_does_not_hold_up_a_stop(site, caplog):
    with Daemon(site.config) as daemon, Client(f"http://{daemon.web.address}") as client:
        with client.stream("GET", "/door/events") as stream:
            lines = filter(None, stream.iter_lines())
            shown = json.loads(next(lines).removeprefix("data: "))
            assert set(shown) == {
                *("edition", "clock", "state", "attempt", "progress", "unlocked", "held_id", "words"),
                *("can_scan", "takes_id", "takes_pin", "awaits_pin"),
            }  # and so never a score
            daemon.web.reload()
            assert next(lines)
            daemon.web.stop()
            with pytest.raises(httpx.TransportError):
                list(lines)
        until(lambda: "web" not in [thread.name for thread in threading.enumerate()])
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_with_no_account_the_login_says_how_to_make_one(tmp_path):
    with Site(tmp_path / "new") as site, site.in_process(), Client(site.url) as client:
        assert "hand-kiosk staff add" in words(client.get("/", follow_redirects=True))
