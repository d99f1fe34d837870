"""What a door needs to start, whether as the daemon or for the length of one command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enrollment.db import database
from enrollment.db.store import Store, open_store
from enrollment.errors import Unavailable
from kiosk.daemon import control
from kiosk.door.entrance import Entrance, own_folder
from kiosk.settings.sections import Settings


def connect(settings: Settings) -> Store:
    """A missing site or a wrong key ends the start. A database that is out of reach is waited for."""
    url, key_file, door = settings.store.url, settings.store.key_file, settings.door.name
    try:
        return open_store(url, key_file, door, settings.backup.folder)
    except Unavailable:
        return Store(database.connect(url), key_file, door)


@contextmanager
def entrance(config: Path, settings: Settings) -> Iterator[Entrance]:
    """The door's own gate, lock and log, where no daemon runs."""
    with control.sole_daemon(config), connect(settings) as store:
        running = Entrance(lambda: settings, store, own_folder(config))
        running.start()
        try:
            for loop in (running.lock, running.watch):
                loop.has_turned.wait(loop.patience)
            yield running
        finally:
            running.stop()
