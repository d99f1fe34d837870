"""Files that only their owner may read, and that appear whole or not at all."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PRIVATE_MODE = 0o600  # the owner alone: these files hold keys, hands or names
DRAFT_SUFFIX = ".hand-kiosk-draft"
OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of `path` once it is complete and on the disk.

    Until then it has no name, so even a kill leaves nothing of it. On a file system that cannot do that, such
    as FAT or NFS, it is a hidden draft, which the next file written to that folder clears away.
    """
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}{DRAFT_SUFFIX}")
    _sweep_drafts(path.parent)
    try:
        descriptor = _open_draft(draft)
    except OSError as error:
        error.filename = str(path)  # nobody has heard of the draft
        raise
    try:
        with os.fdopen(descriptor, "wb") as file:
            with suppress(OSError):  # some network file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file
            file.flush()
            os.fsync(descriptor)
            if not os.fstat(descriptor).st_nlink:
                # Only with a dir_fd does Python follow the link in /proc. An absolute path does not use it.
                os.link(f"{OPEN_FILES}/{descriptor}", draft, src_dir_fd=descriptor)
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


def _open_draft(draft: Path) -> int:
    if hasattr(os, "O_TMPFILE") and OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, PRIVATE_MODE)
    return os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, PRIVATE_MODE)


def _sweep_drafts(folder: Path) -> None:
    """A draft that nobody holds a lock on was left by a writer that died."""
    for draft in folder.glob(f".*{DRAFT_SUFFIX}"):
        with suppress(OSError), draft.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            draft.unlink()
