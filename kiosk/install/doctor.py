"""A check of everything that a door depends on. Nothing here unlocks it."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from drivers.errors import DeviceError, NoPanel
from drivers.outputs.output import Output
from drivers.scanners.sane.driver import attached_scanners
from enrollment.access import clock
from enrollment.backup import backup
from enrollment.crypto.keys import read_key_file
from enrollment.db.store import open_store
from enrollment.errors import StoreError
from enrollment.people import people
from kiosk.daemon import control
from kiosk.daemon.messages import GetStatus
from kiosk.door.capture.trigger import choose_trigger
from kiosk.door.health import Health
from kiosk.languages import languages
from kiosk.settings.sections import RelaySettings, Settings

BACKUP_ADVICE = "`hand-kiosk install-service` sets up a nightly one; see `journalctl -u hand-kiosk-backup`."
MIN_FREE_MB = 200  # enough for a large site's write-ahead log during a refit or an erasure
PANEL_SECONDS = 10  # an access panel may be this slow to call on a reader
OUT_SECONDS, HOME_SECONDS = 2.0, 1.5  # to a strip of the glass and back, on the simulated flatbed
SERIAL_NAMES = Path("/dev/serial")


class Grade(IntEnum):
    OK = 0
    WARN = 1  # the door works
    FAULT = 2


@dataclass(frozen=True)
class Finding:
    part: str
    grade: Grade
    detail: str  # for a fault, how to mend it


def examine(config: Path, settings: Settings) -> Iterator[Finding]:
    """A running door holds the scanner and the relay, so it is asked about them instead."""
    findings: dict[str, Finding] = {}
    try:
        if status := control.ask(config, GetStatus()):
            findings = _reported(status.health, settings)
        else:
            yield Finding("daemon", Grade.OK, "not running, so the devices are tried from here")
            yield check_scanner(settings)
            yield check_relay(settings.relay)
    except control.ControlError as error:
        yield Finding("daemon", Grade.FAULT, str(error))
    for own in (*check_wear(settings), *check_data(settings), check_disk(settings)):
        findings[own.part] = max(own, findings.get(own.part, own), key=lambda finding: finding.grade)
    if problem := languages.problem(settings.site):
        findings["languages"] = Finding("languages", Grade.WARN, problem)
    yield from findings.values()


def check_scanner(settings: Settings) -> Finding:
    try:
        with closing(settings.scanner.make()) as scanner:
            info = scanner.open()
            trigger = choose_trigger(settings, info)
            if not info.on_demand:  # a scan would take somebody's file
                return Finding("scanner", Grade.OK, info.name)
            scan = scanner.scan()
    except DeviceError as error:
        return Finding("scanner", Grade.FAULT, str(error))
    height, width = scan.pixels.shape[:2]
    kind = "colour" if scan.pixels.ndim == 3 else "grey"
    button = "with a button" if info.has_button else "no button"
    picture = f"{width}x{height} {kind} at {scan.dpi:g} dpi"
    return Finding("scanner", Grade.OK, f"{info.name}, {button}; {picture}; trigger: {trigger}")


def check_wear(settings: Settings) -> Iterator[Finding]:
    if settings.scanner.trigger == "presence":
        rest = settings.scanner.presence_seconds
        trips = round(86_400 / (OUT_SECONDS + max(rest, HOME_SECONDS)), -2)
        cost = (
            f"presence sends the carriage to a strip of the glass and back all day, with {rest:g} s of rest: "
            f"about {trips:,.0f} trips a day, and each hand waits seconds longer. "
            "A button or the screen costs one trip for each person."
        )
        yield Finding("trigger", Grade.WARN, cost)


def check_relay(settings: RelaySettings) -> Finding:
    try:
        with closing(settings.make()) as output:
            _reach(output)
    except DeviceError as error:
        return Finding("relay", Grade.FAULT, str(error))
    return Finding("relay", Grade.OK, settings.when_well)


def check_data(settings: Settings) -> Iterator[Finding]:
    """The key, the store, the clock and the backups. Each can be judged only if the one before is well."""
    part = "key"
    try:
        read_key_file(settings.store.key_file)
        yield Finding(part, Grade.OK, str(settings.store.key_file))
        part = "store"
        url, key_file = settings.store.url, settings.store.key_file
        with open_store(url, key_file, settings.door.name, settings.backup.folder) as store:
            with store.writing():  # a door that cannot log does not open
                place = settings.store.sqlite_file or "PostgreSQL"
            yield Finding(part, Grade.OK, f"{place} opens with this key; people: {people.count(store)}")
            part = "clock"
            state = clock.check(store)
            local = f"{state.now.astimezone(settings.site.zone):%Y-%m-%d %H:%M} in {settings.site.zone}"
            grade = Grade.FAULT if state.behind else Grade.WARN if state.problem else Grade.OK
            yield Finding(part, grade, state.problem or local)
            part = "backup"
            if (age := backup.age(store)).is_overdue:
                yield Finding(part, Grade.WARN, f"{age} {BACKUP_ADVICE}")
            else:
                yield Finding(part, Grade.OK, str(age))
    except StoreError as error:
        yield Finding(part, Grade.FAULT, str(error))


def check_disk(settings: Settings) -> Finding:
    file = settings.store.sqlite_file or settings.store.key_file
    folder = next(parent for parent in file.parents if os.access(parent, os.X_OK))
    free_mb = shutil.disk_usage(folder).free // 10**6
    if free_mb < MIN_FREE_MB:
        advice = "Make room: a door that cannot write its log stays locked."
        return Finding("disk", Grade.FAULT, f"Only {free_mb} MB is free in {folder}. {advice}")
    return Finding("disk", Grade.OK, f"{free_mb:,} MB free in {folder}")


def scanner_lines(deadline_seconds: float) -> list[str]:
    """The attached scanners, as lines for `[scanner]`."""
    try:
        attached = attached_scanners(deadline_seconds)
    except DeviceError:  # without SANE there are none; if the site needs it, `check_scanner` has said so
        return []
    models = [device.words for device in attached]
    names = [device.words if models.count(device.words) == 1 else device.name for device in attached]
    return [f"device = {json.dumps(name, ensure_ascii=False)}" for name in names]


def port_lines(folder: Path = SERIAL_NAMES) -> list[str]:
    """The USB serial ports, as lines for `[relay]`. None is opened: a stray byte may switch a relay."""
    links = [*sorted(folder.glob("by-path/*")), *sorted(folder.glob("by-id/*"))]
    best = {link.resolve(): link for link in links}  # by-id, where the adapter has such a name
    return [f"port = {json.dumps(str(link), ensure_ascii=False)}" for link in best.values()]


def _reported(health: Health, settings: Settings) -> dict[str, Finding]:
    if health.starting:
        return {"daemon": Finding("daemon", Grade.FAULT, "It is still starting. Ask again in a moment.")}
    state = "running, in lockdown" if health.lockdown else "running"
    findings = [
        Finding("daemon", Grade.OK, state),
        Finding("scanner", Grade.OK, health.scanner),
        Finding("relay", Grade.OK, settings.relay.when_well),
        *(Finding(part, Grade.WARN, text) for part, text in health.warnings.items()),
        *(Finding(part, Grade.FAULT, text) for part, text in health.faults.items()),
    ]
    return {finding.part: finding for finding in findings}


def _reach(output: Output) -> frozenset[int]:
    give_up = time.monotonic() + PANEL_SECONDS
    while time.monotonic() < give_up:
        with suppress(NoPanel):
            return output.poll()
        time.sleep(0.1)
    return output.poll()
