"""Files that only their owner may read, and that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PRIVATE_MODE = 0o600


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of `path` once it is complete and on the disk."""
    path = path.resolve()
    try:
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        error.filename = str(path)  # nobody has heard of the draft
        raise
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        inherit_owner(draft, path if path.exists() else path.parent)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def private_folder(path: Path) -> None:
    path.mkdir(0o700, exist_ok=True)
    inherit_owner(path, path.parent)


def sync_folder(path: Path) -> None:
    """So that the names in it outlast a power cut."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def inherit_owner(path: Path, example: Path) -> None:
    """A command run with sudo must not leave a file that the service user cannot open."""
    with suppress(PermissionError):
        os.chown(path, example.stat().st_uid, example.stat().st_gid)


def keep_private(path: Path) -> None:
    """Close a file to other users again, as is needed after copying it from a memory stick."""
    with suppress(OSError):
        if path.stat().st_mode & 0o077:
            path.chmod(PRIVATE_MODE)
