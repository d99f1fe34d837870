import http.server
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from kiosk.install import service
from kiosk.settings.sections import Settings
from tests.support.waiting import eventually

PROGRAM = Path(sys.executable).with_name("hand-kiosk")
UNITS = "etc/systemd/system"


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, capture_output=True, text=True, **options)


def install(root, *flags, text="", folder="var/lib/hand-kiosk"):
    config = root / folder / "kiosk.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(text)
    return run(PROGRAM, "--config", config, "install-service", "--root", root, *flags, umask=0o077)


@pytest.fixture
def door_server():
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b'<iframe src="/door/keypad"></iframe><iframe src="/desk/"></iframe>')
            self.wfile.write(b'<iframe src="/door/../desk/people"></iframe><img src="/static/hand.svg">')

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_the_daemons_unit_is_valid_hardened_and_relocks(tmp_path):
    assert (
        install(tmp_path, text='scanner = { driver = "folder", device = "/srv/100% scans" }').returncode == 0
    )
    unit = tmp_path / UNITS / "hand-kiosk.service"
    verified = run("systemd-analyze", "verify", "--recursive-errors=no", unit)
    assert (verified.returncode, verified.stderr) == (0, "")
    assert run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit).returncode == 0
    assert f'ExecStopPost="{PROGRAM.resolve()}" lock' in unit.read_text()
    assert '"-/srv/100%% scans"' in unit.read_text()
    assert (tmp_path / "etc/hand-kiosk/kiosk.toml").readlink() == Path("/var/lib/hand-kiosk/kiosk.toml")
    assert not (tmp_path / UNITS / "hand-kiosk-screen.service").exists()


def test_the_nightly_backup_is_valid_and_may_write_to_its_folder(tmp_path):
    assert install(tmp_path, text='backup = { folder = "/mnt/our nas" }').returncode == 0
    unit, timer = (tmp_path / UNITS / f"hand-kiosk-backup.{kind}" for kind in ("service", "timer"))
    verified = run("systemd-analyze", "verify", "--recursive-errors=no", unit, timer)
    assert (verified.returncode, verified.stderr) == (0, "")
    assert f'ExecStart="{PROGRAM.resolve()}" backup\n' in unit.read_text()
    for writer in (unit, unit.with_name("hand-kiosk.service")):  # the daemon backs up before it migrates
        assert 'ReadWritePaths="-/mnt/our nas"' in writer.read_text()


@pytest.mark.skipif(os.geteuid() != 0, reason="changing owners needs root")
@pytest.mark.parametrize("folder", ["var/lib/hand-kiosk", "etc/hand-kiosk"])
def test_the_site_becomes_private_to_the_service_user(tmp_path, folder):
    for _ in range(2):
        assert install(tmp_path, folder=folder).returncode == 0
    assert run("systemd-sysusers", f"--root={tmp_path}").returncode == 0
    assert run("systemd-tmpfiles", f"--root={tmp_path}", "--create").returncode == 0
    users = dict(line.split(":")[0:3:2] for line in (tmp_path / "etc/passwd").read_text().splitlines())
    assert (tmp_path / folder / "kiosk.toml").stat().st_uid == int(users["hand-kiosk"])
    assert (tmp_path / folder).stat().st_mode & 0o777 == 0o700


def test_the_screens_browser_reaches_the_door_and_not_the_desk(tmp_path, door_server):
    address, asked = door_server
    assert install(tmp_path, "--screen", text=f'web.listen = "{address}"').returncode == 0
    unit = tmp_path / UNITS / "hand-kiosk-screen.service"
    complaints = run("systemd-analyze", "verify", "--recursive-errors=no", unit).stderr.splitlines()
    assert [line for line in complaints if "is not executable" not in line] == []  # cage may be absent
    assert f"http://{address}/door/" in unit.read_text()

    policies = tmp_path / "etc/hand-kiosk-screen"
    assert (policies / "policy.json").stat().st_mode & 0o777 == 0o644
    if not shutil.which("chromium") or os.geteuid() or run("unshare", "--mount", "true").returncode:
        pytest.skip("showing Chromium its policy needs root and a mount namespace")
    shutil.copytree(policies, tmp_path / "chromium/policies/managed")
    script = 'mount --bind "$0" /etc/chromium && exec chromium "$@"'
    quiet = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
    browser = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path}/profile", *quiet]
    command = ["unshare", "--mount", "sh", "-c", script, tmp_path / "chromium", *browser]
    with subprocess.Popen([*command, f"http://{address}/door/"], stderr=subprocess.DEVNULL) as chromium:
        try:
            eventually(lambda: {"/door/keypad", "/static/hand.svg", "/favicon.ico"} <= set(asked), 60)
        finally:
            chromium.terminate()
    assert not [path for path in asked if "desk" in path]


def test_the_screen_is_refused_without_xwayland_or_beside_a_desktop(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(
        service, "SCREEN_PACKAGES", {name: tmp_path / name for name in service.SCREEN_PACKAGES}
    )
    for name in ("cage", "chromium", "kbd"):
        (tmp_path / name).touch()
    with pytest.raises(service.InstallError, match=r"apt install xwayland$"):
        service.check_display()
    (tmp_path / "xwayland").touch()
    (systemctl := tmp_path / "systemctl").touch(0o755)
    systemctl.write_text("#!/bin/sh\nexit 0")  # the display manager is active
    with pytest.raises(service.InstallError, match="A desktop is running"):
        service.check_display()
    systemctl.write_text("#!/bin/sh\nexit 3")
    service.check_display()


def test_a_folder_that_holds_other_things_is_not_handed_over(tmp_path):
    done = install(tmp_path, folder="srv")
    assert done.returncode == 1
    assert "Move the contents" in done.stderr
    assert not (tmp_path / "etc").exists()


def test_another_sites_config_is_not_replaced(tmp_path):
    install(tmp_path, folder="etc/hand-kiosk", text="# mine")
    assert "another site" in install(tmp_path).stderr
    assert (tmp_path / "etc/hand-kiosk/kiosk.toml").read_text() == "# mine"


def test_a_program_that_the_service_could_not_see_is_refused():
    with pytest.raises(service.InstallError, match="cannot see /home/a/hand-kiosk"):
        service.check_machine(Path("/home/a/hand-kiosk"), Settings(), screen=False)
