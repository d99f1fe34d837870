"""The notice that a person agrees to before a hand is enrolled."""

import hashlib

from sqlalchemy import select

from enrollment.access import clock
from enrollment.db.schema import notices, people
from enrollment.db.store import Transaction
from enrollment.errors import Refused


def version(text: str) -> str:
    """Any change of wording makes a new version."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def record(tx: Transaction, person: str, text: str) -> None:
    if not text.strip():
        raise Refused("Nobody is enrolled without consent. Show the person the notice first.")
    agreed = version(text)
    if not tx.db.scalar(select(notices.c.version).where(notices.c.version == agreed)):
        tx.db.execute(notices.insert().values(version=agreed, text=text))
    tx.db.execute(
        people.update()
        .where(people.c.key == person)
        .values(consent_at=clock.stamp(tx), consent_version=agreed)
    )
