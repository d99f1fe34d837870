import os
import subprocess
import tomllib
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from drivers.outputs.osdp_reader import OsdpSettings
from drivers.simulators.twins import ModbusTwin
from enrollment.access import clock
from enrollment.db.store import create_store
from kiosk.install import doctor
from kiosk.settings.loading import load_settings
from tests.kiosk.install.test_install import PROGRAM
from tests.support.glass import Glass
from tests.support.harness import Site, until
from tests.support.panel import KEY, Panel


@pytest.fixture
def site(tmp_path):
    glass, config = Glass(tmp_path), tmp_path / "kiosk.toml"
    config.write_text(f'[scanner]\n{glass.config_lines}[relay]\ndriver = "modbus"\nport = "relay"\n')
    settings = load_settings(config)
    with (
        create_store(settings.store.url, settings.store.key_file) as store,
        ModbusTwin(tmp_path / "relay") as twin,
    ):
        yield SimpleNamespace(config=config, settings=settings, store=store, twin=twin, glass=glass)


def consult(config, env):
    done = subprocess.run(
        [PROGRAM, "--config", config, "doctor"], capture_output=True, text=True, env=os.environ | env
    )
    assert done.stderr == ""
    report, _, found = done.stdout.partition("\n\n")
    return done.returncode, {line.split()[1]: line for line in report.splitlines()}, found


def faults(findings):
    return {finding.part: finding.detail for finding in findings if finding.grade is doctor.Grade.FAULT}


def test_a_well_site_passes_and_the_door_stays_locked(site):
    code, report, found = consult(site.config, site.glass.env)
    assert code == 0
    assert list(report) == ["daemon", "scanner", "relay", "key", "store", "clock", "backup", "disk"]
    assert "colour at 75 dpi" in report["scanner"]
    assert 'device = "pnm:0"' in found
    assert site.twin.frames
    assert site.twin.pulses == []


def test_every_fault_comes_with_its_cure(site):
    site.twin.unplug()
    site.glass.file.unlink()
    site.settings.store.key_file.unlink()
    code, report, _ = consult(site.config, site.glass.env)
    assert code == 1
    for part, cure in {
        "scanner": "Check its cable",
        "relay": "Check the cable",
        "key": "recovery copy",
    }.items():
        assert report[part].startswith("FAULT")
        assert cure in report[part]


def test_a_running_door_is_asked_about_the_devices_that_it_holds(tmp_path):
    with Site(tmp_path) as site, site.in_process():
        findings = list(doctor.examine(site.config, site.settings))
        assert findings[0].detail == "running"
        assert faults(findings) == {}
        site.twin.unplug()
        until(site.faults)
        assert list(faults(doctor.examine(site.config, site.settings))) == ["relay"]
    assert site.twin.pulses == []


def test_a_wrong_clock_a_wrong_key_and_a_full_disk(site, monkeypatch):
    site.store.now = lambda: datetime.now(UTC) - timedelta(days=2)  # switched off for a weekend
    clock.confirm(site.store, "test")
    grades = {finding.part: finding.grade.name for finding in doctor.check_data(site.settings)}
    assert grades == {"key": "OK", "store": "OK", "clock": "WARN", "backup": "WARN"}
    site.store.now = lambda: datetime.now(UTC) + timedelta(days=9)
    clock.confirm(site.store, "test")
    assert "Set the clock" in faults(doctor.check_data(site.settings))["clock"]
    site.settings.store.key_file.write_text("ab" * 32)
    assert "wrong key" in faults(doctor.check_data(site.settings))["store"]
    monkeypatch.setattr(doctor, "MIN_FREE_MB", 10**12)
    assert "Make room" in faults([doctor.check_disk(site.settings)])["disk"]


def test_an_access_panel_is_given_time_to_call(tmp_path):
    (tmp_path / "key").write_text(KEY.hex())
    with Panel(tmp_path / "line") as panel:
        assert not faults(
            [doctor.check_relay(OsdpSettings(driver="osdp", port=panel.port, osdp_key_file=tmp_path / "key"))]
        )
    assert panel.cards == []


def test_ports_are_listed_by_their_best_name_and_sent_nothing(tmp_path):
    for folder in ("by-id", "by-path"):
        (tmp_path / folder).mkdir()
    with ModbusTwin(tmp_path / "by-path/one") as named, ModbusTwin(tmp_path / "by-path/two") as nameless:
        (tmp_path / "by-id/usb-FTDI").symlink_to(named.port.readlink())
        ports = [tomllib.loads(line)["port"] for line in doctor.port_lines(tmp_path)]
    assert ports == [f"{tmp_path}/by-id/usb-FTDI", str(nameless.port)]
    assert named.frames == nameless.frames == []
