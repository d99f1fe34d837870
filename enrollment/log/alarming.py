"""Which events are alarms. Logging one raises it, in the same transaction, whoever logs it."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, func, select

from enrollment.db.schema import EPOCH, alarms
from enrollment.log.catalogue import Action, Kind

# The gravest first.
ALARMS = (
    Kind.DURESS,
    Kind.DOOR_FORCED,
    Kind.ORDER_FORGED,
    Action.LOCKDOWN_ON,
    Kind.PIN_GUESSING,
    Kind.DOOR_HELD_OPEN,
    Kind.DOOR_SILENT,
    Kind.FAULT,
)


def raise_alarms(db: Connection, logged: Iterable[Mapping[str, Any]]) -> None:
    for event in logged:
        if event["kind"] in ALARMS:
            _raise(db, event)


def _raise(db: Connection, event: Mapping[str, Any]) -> None:
    """A repeat is counted on the alarm that stands, so that a flapping contact cannot bury the others."""
    same = (
        (alarms.c.door == event["door"]) & (alarms.c.kind == event["kind"]) & alarms.c.acknowledged.is_(None)
    )
    latest = {"event": event["id"], "latest": event["time"], "untold": True}
    repeat = alarms.update().where(same).values(times=alarms.c.times + 1, **latest)
    # Each duress is about its own person, who must not vanish behind the next.
    if event["kind"] == Kind.DURESS or not db.execute(repeat).rowcount:
        number = (db.scalar(select(func.max(alarms.c.number))) or 0) + 1
        new = {"number": number, "door": event["door"], "kind": event["kind"], "first": event["time"]}
        db.execute(alarms.insert().values(**new, **latest, times=1, tries=0, next_try=EPOCH))
