"""The key file, and the data key that it wraps.

The key file holds one key a line: the current one, then those that it replaced, which open older backups.
The database holds the data key, wrapped. Every key that encrypts or signs is derived from the data key.
"""

import hmac
import json
import logging
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from enrollment.crypto.files import private_file
from enrollment.errors import Damaged, SiteError

KEY_BYTES = 32  # AES-256, and the width of an HMAC-SHA256 that derives a key
NONCE_BYTES = 12  # GCM's own size; drawn at random, it is safe for 2**32 seals under one key
UNIQUE_BYTES = 16  # of a random name or salt that no two may share, at any site and ever
KEY_FILE_HEADING = "# hand-kiosk site key, newest first. Keep a copy away from this computer.\n"

logger = logging.getLogger(__name__)

Context = str | int | float | bytes | None


@dataclass(frozen=True)
class DataKey:
    """Encrypts and signs. The context says what the data is and where it belongs; it fits nowhere else."""

    secret: bytes = field(default_factory=lambda: os.urandom(KEY_BYTES), repr=False)

    def sign(self, *context: Context) -> bytes:
        return hmac.digest(self.secret, _encode(context), "sha256")

    def derive(self, *context: Context) -> "DataKey":
        return DataKey(self.sign("derived key", *context))

    def seal(self, data: bytes, *context: Context) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher().encrypt(nonce, data, _encode(context))

    def unseal(self, sealed: bytes, *context: Context) -> bytes:
        try:
            return self._cipher().decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], _encode(context))
        except (InvalidTag, TypeError, ValueError):
            raise Damaged(f"A stored {context[0]!s} was altered, or moved from where it belongs.") from None

    def _cipher(self) -> AESGCM:
        return AESGCM(self.derive("cipher").secret)


def new_salt() -> bytes:
    """A person's share of the key to their hands. Replacing it makes every copy of those unreadable."""
    return os.urandom(KEY_BYTES)


def _encode(context: tuple[Context, ...]) -> bytes:
    return json.dumps(context, default=lambda raw: {"hex": raw.hex()}).encode()


def read_key_file(path: Path) -> list[DataKey]:
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
        keys = [DataKey(bytes.fromhex(line)) for line in lines if line and not line.startswith("#")]
    except FileNotFoundError:
        raise SiteError(
            f"The key file {path} is missing. Put your recovery copy there; nothing opens without it."
        ) from None
    except OSError as error:
        raise SiteError(
            f"Cannot read the key file {path}: {error.strerror}. Run this as the user who owns the site."
        ) from None
    except ValueError:
        keys = []
    if not keys or any(len(key.secret) != KEY_BYTES for key in keys):
        raise SiteError(f"{path} is damaged, or is no key file. Put your recovery copy there.")
    return keys


def write_key_file(path: Path, keys: list[DataKey]) -> None:
    try:
        with private_file(path) as file:
            file.write((KEY_FILE_HEADING + "".join(f"{key.secret.hex()}\n" for key in keys)).encode())
    except OSError as error:
        raise SiteError(f"Cannot write the key file {path}: {error.strerror}.") from None


def wrap(data_key: DataKey, site_key: DataKey) -> bytes:
    return site_key.seal(data_key.secret, "data key")


def unwrap(wrapped: bytes, key_file: Path, what: str) -> DataKey:
    for site_key in read_key_file(key_file):
        with suppress(Damaged):
            return DataKey(site_key.unseal(wrapped, "data key"))
    raise SiteError(
        f"{key_file} is the wrong key for this {what}. Use the site's recovery copy, "
        "or the newest key file if the key was rotated."
    )


def hand_over(site_key: DataKey, data_key: DataKey) -> bytes:
    """A new site key, for the running doors. It opens only the data key, which they hold already."""
    return data_key.seal(site_key.secret, "site key")


def take_over(handed: bytes, data_key: DataKey, key_file: Path) -> None:
    """Put a key from a rotation elsewhere into this computer's file. The door goes on even if that fails."""
    try:
        new, known = DataKey(data_key.unseal(handed, "site key")), read_key_file(key_file)
        if new not in known:
            write_key_file(key_file, [new, *known])
    except (Damaged, SiteError) as error:
        logger.warning("The key was rotated. Copy the newest key file to %s. %s", key_file, error)
