"""A throwaway site whose scanner is a folder, for the demo and the benchmark."""

import secrets
from pathlib import Path

import PIL.Image

from enrollment.db.store import Store, create_store
from enrollment.people import staff
from enrollment.people.actor import Actor, Role
from kiosk.settings.loading import load_settings
from kiosk.settings.sections import Settings
from kiosk.vision.geometry import Image
from kiosk.vision.scan import DPI

ADMIN = "admin"
ACTOR = Actor("demo", Role.ADMIN)  # who the log says set things up
UNLOCK_SECONDS = 1
CONFIG = """\
[site]
languages = ["en", "tr", "de", "es"]
[scanner]
driver = "folder"
device = "glass"
poll_seconds = 0.02
[relay]
driver = "modbus"
port = "relay"
[door]
name = "demo"
unlock_seconds = {unlock_seconds}
[web]
listen = "127.0.0.1:{port}"
"""


class DemoSite:
    """Its relay is whatever answers at `relay`: put a `ModbusTwin` there."""

    def __init__(self, folder: Path) -> None:
        self.config = folder / "kiosk.toml"
        self.glass = folder / "glass"
        self.relay = folder / "relay"

    def create(self, port: int = 0) -> tuple[Settings, Store]:
        self.glass.mkdir(parents=True)
        self.config.write_text(CONFIG.format(port=port, unlock_seconds=UNLOCK_SECONDS))
        settings = load_settings(self.config)
        return settings, create_store(settings.store.url, settings.store.key_file, settings.door.name)

    def lay(self, pixels: Image) -> None:
        """In place of any hand that still waits. The scan appears whole: the scanner skips hidden files."""
        name = f"{secrets.token_hex(4)}.bmp"
        PIL.Image.fromarray(pixels).save(self.glass / f".{name}", dpi=(DPI, DPI))
        for waiting in self.glass.glob("[!.]*"):
            waiting.unlink(missing_ok=True)
        (self.glass / f".{name}").rename(self.glass / name)


def add_admin(store: Store) -> str:
    """Returns the password."""
    password = "-".join(secrets.token_hex(2) for _ in range(4))
    staff.add(store, ACTOR, ADMIN, password, "admin")
    return password
