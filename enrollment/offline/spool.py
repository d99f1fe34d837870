"""Events that wait on a door's own disk until the log can take them.

The file holds one sealed event a line. Beside it lies an empty marker, whose name says how things stand.
Renaming takes no space, so even a full disk can tell the next start that events were lost.
"""

import base64
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from enrollment.crypto import keys
from enrollment.crypto.files import PRIVATE_MODE, inherit_owner, private_folder, sync_folder
from enrollment.errors import Damaged, SiteError, Unavailable
from enrollment.log.chain import LogEntry


@dataclass(frozen=True)
class Leftovers:
    """What the last run left behind."""

    entries: list[LogEntry]
    lost: bool  # some events could not be saved, or cannot be read
    crashed: bool  # it did not stop in good order, so the events of its last moments may be gone


class Spool:
    """For one thread at a time."""

    def __init__(self, folder: Path, key_file: Path) -> None:
        self._key_file = key_file
        self._keys = keys.read_key_file(key_file)
        self._file = folder / "events"
        self._running = folder / "running"
        self._losing = folder / "running-with-unsaved-events"

    def open(self) -> Leftovers:
        folder = self._file.parent
        try:
            lines = self._file.read_bytes().split() if self._file.exists() else []
        except OSError as error:
            advice = "Run this as the user who owns the site."
            raise SiteError(
                f"Cannot read the events that wait in {folder}: {error.strerror}. {advice}"
            ) from None
        entries = [entry for line in lines if (entry := self._decode(line))]
        found = Leftovers(entries, self._losing.exists() or len(entries) < len(lines), self._running.exists())
        with suppress(OSError):  # `append` tells, should it ever matter
            private_folder(folder)
            for file in (self._file, self._losing if found.lost else self._running):
                file.touch(PRIVATE_MODE)
                inherit_owner(file, folder)
            sync_folder(folder)
        return found

    def append(self, entries: Sequence[LogEntry]) -> None:
        """Return once they are on the disk, or raise `Unavailable` and leave the file as it was."""
        with suppress(SiteError):  # after a rotation, the old key may be given up before the next start
            self._keys = keys.read_key_file(self._key_file)
        lines = b"".join(b"\n" + self._encode(entry) for entry in entries)
        try:
            with self._file.open("r+b", buffering=0) as file:
                end = file.seek(0, os.SEEK_END)
                try:
                    while lines:
                        lines = lines[file.write(lines) :]
                    os.fsync(file.fileno())
                except OSError:
                    file.truncate(end)
                    raise
        except OSError as error:
            raise Unavailable(f"Cannot keep events in {self._file}: {error.strerror}.") from None

    def clear(self) -> None:
        """Should this fail, the events are offered again after a restart, and the log takes none twice."""
        with suppress(OSError):
            os.truncate(self._file, 0)

    def mark(self, *, losing: bool) -> None:
        """Say whether a crash at this moment would lose events without a trace."""
        old, new = (self._running, self._losing) if losing else (self._losing, self._running)
        with suppress(OSError):
            old.replace(new)
            sync_folder(new.parent)

    def close(self) -> None:
        with suppress(OSError):
            self._running.unlink()

    def _encode(self, entry: LogEntry) -> bytes:
        fields = json.dumps(vars(entry) | {"time": entry.time.isoformat()})
        return base64.b64encode(self._keys[0].seal(fields.encode(), "waiting event"))

    def _decode(self, line: bytes) -> LogEntry | None:
        for key in self._keys:
            with suppress(Damaged, ValueError):
                fields = json.loads(key.unseal(base64.b64decode(line), "waiting event"))
                return LogEntry(**fields | {"time": datetime.fromisoformat(fields["time"])})
        return None
