"""A copy of what the site holds about one person, for that person."""

import base64
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import select

from enrollment.biometrics import hands
from enrollment.db.schema import notices, scans
from enrollment.db.store import Store
from enrollment.log import events
from enrollment.log.catalogue import Action
from enrollment.people import people

# Not the second person of an ambiguous match, nor what staff typed: both may tell of somebody else.
EVENT_FIELDS = ("time", "door", "kind", "score", "reason", "detail", "change")


def person_data(store: Store, actor: str, key: str) -> dict[str, Any]:
    """Ready for `json.dumps`. Templates are left out: they are made from the scans, and say nothing more."""
    with store.writing(actor) as tx:
        person = people.require(tx, key)
        notice = tx.db.scalar(select(notices.c.text).where(notices.c.version == person.consent_version))
        kept = hands.reference_scans(tx, scans.c.person == key)
        tx.log(Action.DATA_EXPORTED, person=key)
    return {
        "person": jsonable(vars(person)),
        "consent_notice": notice,
        "scans": [{"side": side, "image_base64": base64.b64encode(scan).decode()} for side, scan in kept],
        "events": [
            jsonable({name: value for name, value in asdict(event).items() if name in EVENT_FIELDS})
            for event in events.stream(store, events.Filter(person=key))
        ],
    }


def jsonable(record: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.isoformat() if isinstance(value, datetime) else value for name, value in record.items()
    }
