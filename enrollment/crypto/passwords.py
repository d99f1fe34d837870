"""Hashes of passwords and PINs."""

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from enrollment.crypto.keys import DataKey

# Argon2id at OWASP's least cost (19 MiB, two passes), which a Raspberry Pi can pay while someone waits.
HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def digest(key: DataKey, owner: str, secret: str) -> str:
    """Keyed, because a stolen database would otherwise give up a six-digit PIN within hours."""
    return HASHER.hash(key.sign("password", owner, secret))


def matches(key: DataKey, owner: str, secret: str, stored: str | None) -> bool:
    if stored is None:
        digest(key, owner, secret)  # take as long as for an owner who exists
        return False
    try:
        return HASHER.verify(stored, key.sign("password", owner, secret))
    except (VerificationError, InvalidHashError):
        return False
