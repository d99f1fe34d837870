"""Installing the daemon, and the door screen, as system services."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from kiosk.install.packaged import DEFAULT_CONFIG, packaged_file
from kiosk.settings.sections import Settings

STATE_FOLDER = Path("/var/lib/hand-kiosk")
HIDDEN_FROM_SERVICE = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")

DAEMON_FILES = {
    "systemd/hand-kiosk.service": "etc/systemd/system/hand-kiosk.service",
    "systemd/sysusers.conf": "etc/sysusers.d/hand-kiosk.conf",
    "systemd/tmpfiles.conf": "etc/tmpfiles.d/hand-kiosk.conf",
    "config/70-hand-kiosk.rules": "etc/udev/rules.d/70-hand-kiosk.rules",
}
SCREEN_FILES = {
    "systemd/hand-kiosk-screen.service": "etc/systemd/system/hand-kiosk-screen.service",
    "config/screen-policy.json": "etc/hand-kiosk-screen/policy.json",
}


class InstallError(Exception):
    """The message says what to do first."""


def write_files(config: Path, settings: Settings, program: Path, screen: bool, root: Path) -> list[Path]:
    """Copy the packaged files under `root`, with this site's paths and address in place of the usual ones."""
    site = _site_folder(config, root)
    link = root / DEFAULT_CONFIG.relative_to("/")
    target = Path("/", config.relative_to(root))
    if link != config and os.path.lexists(link) and not (link.is_symlink() and link.readlink() == target):
        raise InstallError(f"{link} belongs to another site. Move it away first.")
    writable = dict.fromkeys([DEFAULT_CONFIG.parent, *_written_folders(settings, root)])
    changes = {
        "=/opt/hand-kiosk/bin/hand-kiosk": f"={_quoted(program)}",
        "ReadWritePaths=-/etc/hand-kiosk": "ReadWritePaths=" + " ".join(_quoted(f"-{p}") for p in writable),
        f"Z {STATE_FOLDER}": f"Z {site}",
        f"z {STATE_FOLDER}": f"z {site}",
        "127.0.0.1:8470": str(settings.web.listen),
    }
    written = []
    for source, destination in (DAEMON_FILES | SCREEN_FILES if screen else DAEMON_FILES).items():
        text = packaged_file(source).read_text("utf-8")
        for usual, actual in changes.items():
            text = text.replace(usual, actual)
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
    if screen and not all(Path("/usr/bin", name).exists() for name in ("cage", "chromium", "chvt")):
        raise InstallError("The door screen needs a browser: apt install cage chromium kbd")
    if not Path("/run/systemd/system").is_dir():
        raise InstallError(
            "This machine does not run systemd. Have its own init system start `hand-kiosk run`."
        )
    if os.geteuid():
        raise InstallError("Only root can install a service. Run this with sudo.")


def start_services(screen: bool) -> None:
    units = ["hand-kiosk.service", *["hand-kiosk-screen.service"] * screen]
    for command in (
        ["systemd-sysusers", "hand-kiosk.conf"],
        ["systemd-tmpfiles", "--create", "hand-kiosk.conf"],
        ["udevadm", "control", "--reload"],
        ["udevadm", "trigger", "--subsystem-match=usb", "--subsystem-match=tty"],
        ["systemctl", "daemon-reload"],
        ["systemctl", "enable", *units],
        ["systemctl", "restart", *units],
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
    folders += [Path(settings.scanner.device)] if settings.scanner.driver == "folder" else []
    return [Path("/", path.relative_to(root)) if path.is_relative_to(root) else path for path in folders]


def _quoted(word: Path | str) -> str:
    """One word of a unit file."""
    return '"' + str(word).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
