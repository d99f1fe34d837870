"""Installing the daemon, its nightly backup and the door screen as system services."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from kiosk.install.packaged import DEFAULT_CONFIG, packaged_file
from kiosk.settings.sections import Settings

STATE_FOLDER = Path("/var/lib/hand-kiosk")
HIDDEN_FROM_SERVICE = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")

DAEMON_FILES = {
    "systemd/hand-kiosk.service.jinja": "etc/systemd/system/hand-kiosk.service",
    "systemd/hand-kiosk-backup.service.jinja": "etc/systemd/system/hand-kiosk-backup.service",
    "systemd/hand-kiosk-backup.timer": "etc/systemd/system/hand-kiosk-backup.timer",
    "systemd/sysusers.conf": "etc/sysusers.d/hand-kiosk.conf",
    "systemd/tmpfiles.conf.jinja": "etc/tmpfiles.d/hand-kiosk.conf",
    "config/70-hand-kiosk.rules": "etc/udev/rules.d/70-hand-kiosk.rules",
}
SCREEN_FILES = {
    "systemd/hand-kiosk-screen.service.jinja": "etc/systemd/system/hand-kiosk-screen.service",
    "config/screen-policy.json.jinja": "etc/hand-kiosk-screen/policy.json",
}
SCREEN_PACKAGES = {  # each with a program that it installs
    "cage": Path("/usr/bin/cage"),
    "xwayland": Path("/usr/bin/Xwayland"),  # Debian 12's cage exits without it, yet does not depend on it
    "chromium": Path("/usr/bin/chromium"),
    "kbd": Path("/usr/bin/chvt"),
}


class InstallError(Exception):
    """The message says what to do first."""


def write_files(config: Path, settings: Settings, program: Path, screen: bool, root: Path) -> list[Path]:
    """Fill in the packaged templates for this site, and write them under `root`."""
    site = _site_folder(config, root)
    link = root / DEFAULT_CONFIG.relative_to("/")
    target = Path("/", config.relative_to(root))
    if link != config and os.path.lexists(link) and not (link.is_symlink() and link.readlink() == target):
        raise InstallError(f"{link} belongs to another site. Move it away first.")
    facts = {
        "program": program,
        "site": site,
        "writable": dict.fromkeys([DEFAULT_CONFIG.parent, *_written_folders(settings, root)]),
        "backups": _within(root, settings.backup.folder),
        "address": settings.web.listen,
        "packages": SCREEN_PACKAGES,
    }
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters["quoted"] = _quoted
    written = []
    for source, destination in (DAEMON_FILES | SCREEN_FILES if screen else DAEMON_FILES).items():
        text = templates.from_string(packaged_file(source).read_text("utf-8")).render(facts)
        file = root / destination
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
        file.parent.chmod(0o755)  # whatever the umask: a browser that cannot read its policy runs without
        file.chmod(0o644)
        written.append(file)
    if not os.path.lexists(link):  # so that neither the service nor staff need --config
        link.parent.mkdir(exist_ok=True)
        link.parent.chmod(0o755)
        link.symlink_to(target)
        written.append(link)
    return written


def check_machine(program: Path, settings: Settings, screen: bool) -> None:
    """Refuse what would install well and then fail to start."""
    needed = [program, Path(sys.executable), Path(__file__), settings.store.key_file]
    for path in (*needed, *_written_folders(settings, Path("/"))):
        if any(path.resolve().is_relative_to(folder) for folder in HIDDEN_FROM_SERVICE):
            raise InstallError(
                f"The service cannot see {path.resolve()}. Install hand-kiosk in /opt/hand-kiosk with the "
                f"system's Python, and keep the site's files in {STATE_FOLDER}."
            )
    if not Path("/run/systemd/system").is_dir():
        raise InstallError(
            "This machine does not run systemd. Have its own init system start `hand-kiosk run`."
        )
    if os.geteuid():
        raise InstallError("Only root can install a service. Run this with sudo.")
    if screen:
        check_display()


def check_display() -> None:
    if missing := [package for package, program in SCREEN_PACKAGES.items() if not program.exists()]:
        raise InstallError(f"The door screen needs more packages: apt install {' '.join(missing)}")
    if not subprocess.run(["systemctl", "--quiet", "is-active", "display-manager.service"]).returncode:
        raise InstallError(
            "A desktop is running, and the door screen needs the display to itself. Run "
            "`systemctl set-default multi-user.target`, restart the computer, and install the service again."
        )


def start_services(screen: bool) -> None:
    units = ["hand-kiosk.service", "hand-kiosk-backup.timer", *["hand-kiosk-screen.service"] * screen]
    for command in (
        ["systemd-sysusers", "hand-kiosk.conf"],
        ["systemd-tmpfiles", "--create", "hand-kiosk.conf"],
        ["udevadm", "control", "--reload"],
        ["udevadm", "trigger", "--subsystem-match=usb", "--subsystem-match=tty"],
        ["systemctl", "daemon-reload"],
        ["systemctl", "enable", *units],
        ["systemctl", "restart", *units],
        ["systemctl", "start", "hand-kiosk-backup.service"],  # the first, so that a fault shows now
    ):
        if subprocess.run(command).returncode:
            raise InstallError(f"`{shlex.join(command)}` failed. Mend that, then install the service again.")


def _site_folder(config: Path, root: Path) -> Path:
    """The whole folder is handed to the service's user, so it must be one that holds nothing else."""
    for folder in (STATE_FOLDER, DEFAULT_CONFIG.parent):
        if config.is_relative_to(root / folder.relative_to("/")):
            return folder
    raise InstallError(
        f"The service keeps its site in {STATE_FOLDER}. Move the contents of {config.parent} there, "
        f"or make a new site with `hand-kiosk init {STATE_FOLDER}`, and name it with --config."
    )


def _written_folders(settings: Settings, root: Path) -> list[Path]:
    folders = [settings.store.sqlite_file.parent] if settings.store.sqlite_file else []
    return [_within(root, path) for path in (*folders, *settings.scanner.folders, settings.backup.folder)]


def _within(root: Path, path: Path) -> Path:
    """As the system in `root` will see it."""
    return Path("/", path.relative_to(root)) if path.is_relative_to(root) else path


def _quoted(word: Path | str) -> str:
    """One word of a unit file."""
    return '"' + str(word).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
