"""Alarms: which still stand, acknowledging them, and which have yet to be told to the outside."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, case, func, select, true

from enrollment.db.schema import alarms
from enrollment.db.shared_time import shared_time
from enrollment.db.store import Store, Transaction
from enrollment.errors import Conflict, NotFound
from enrollment.log import events
from enrollment.log.alarming import ALARMS
from enrollment.log.catalogue import Action
from enrollment.log.events import LoggedEvent

MAX_NUMBER = 2**63 - 1
HISTORY = 200  # acknowledged alarms that are listed; the log has them all
TELLING_TIME = timedelta(seconds=30)  # after which a kiosk that began to tell is taken to have died
BETWEEN_REPEATS = timedelta(minutes=1)
FIRST_RETRY, LAST_RETRY = timedelta(seconds=1), timedelta(minutes=5)
STALE_AFTER = timedelta(days=1)  # an acknowledged alarm is no longer told


@dataclass(frozen=True)
class Alarm:
    number: int
    kind: str
    door: str
    first: datetime
    latest: datetime
    times: int
    acknowledged: datetime | None
    acknowledged_by: str | None
    event: LoggedEvent | None  # the latest; None once retention has removed it

    @property
    def details(self) -> str:
        """For staff alone: it may name someone."""
        event = self.event
        parts = (event.who, event.explanation, event.actor and f"by {event.actor}") if event else ()
        return ", ".join(filter(None, parts))


STANDING = alarms.c.acknowledged.is_(None)
GRAVITY = case({kind.value: rank for rank, kind in enumerate(ALARMS)}, value=alarms.c.kind)


def standing(store: Store, limit: int | None = None) -> list[Alarm]:
    """Those that nobody has acknowledged: the gravest first, and then the newest."""
    with store.reading() as tx:
        return _load(tx, STANDING, GRAVITY, limit)


def count_standing(store: Store) -> int:
    with store.reading() as tx:
        return tx.db.execute(select(func.count()).where(STANDING)).scalar_one()


def acknowledged(store: Store, limit: int = HISTORY) -> list[Alarm]:
    """The newest first."""
    with store.reading() as tx:
        return _load(tx, ~STANDING, limit=limit)


def acknowledge(store: Store, actor: str, number: int, times: int | None = None) -> Alarm:
    """`times` is how often it had happened when it was shown. Acknowledging twice changes nothing."""
    with store.reading() as tx:
        door = _require(tx, number).door
    with store.writing(actor, about=door) as tx:
        alarm = _require(tx, number)
        if alarm.acknowledged:
            return alarm
        if times not in (None, alarm.times):
            raise Conflict("That has happened again since it was shown. Look at the alarm once more.")
        this = alarms.update().where(alarms.c.number == number)
        tx.db.execute(this.values(acknowledged=tx.now, acknowledged_by=actor))
        tx.log(Action.ALARM_ACKNOWLEDGED, detail=f"alarm {number}")
        return _require(tx, number)


def next_to_tell(store: Store) -> Alarm | None:
    """An alarm for the caller alone to tell, who then calls `told` or `not_told`."""
    with store.reading() as tx:
        if not tx.db.scalar(select(alarms.c.number).where(_due(tx)).limit(1)):
            return None
    with store.writing() as tx:
        for alarm in _load(tx, _due(tx), GRAVITY, limit=1):
            _postpone(tx, alarm, TELLING_TIME)
            return alarm
    return None


def told(store: Store, alarm: Alarm) -> None:
    with store.writing() as tx:
        _postpone(tx, alarm, BETWEEN_REPEATS, untold=alarms.c.times > alarm.times, tries=0)


def not_told(store: Store, alarm: Alarm) -> None:
    """It is due again after a wait that doubles each time."""
    with store.writing() as tx:
        tries = tx.db.scalar(select(alarms.c.tries).where(alarms.c.number == alarm.number)) or 0
        _postpone(tx, alarm, min(FIRST_RETRY * 2 ** min(tries, 20), LAST_RETRY), tries=tries + 1)


def expire(tx: Transaction, cutoff: datetime) -> None:
    """Acknowledged alarms last as long as events. The newest stays, so that no number comes twice."""
    newest = select(func.max(alarms.c.number)).scalar_subquery()
    tx.db.execute(alarms.delete().where(alarms.c.acknowledged < cutoff, alarms.c.number < newest))


def _due(tx: Transaction) -> ColumnElement[bool]:
    now = shared_time(tx)
    # No wait is longer than LAST_RETRY, unless the clock was set back since.
    waiting = (alarms.c.next_try > now) & (alarms.c.next_try <= now + LAST_RETRY)
    return (alarms.c.untold == true()) & ~waiting & (STANDING | (alarms.c.latest > now - STALE_AFTER))


def _postpone(tx: Transaction, alarm: Alarm, wait: timedelta, **values: object) -> None:
    this = alarms.update().where(alarms.c.number == alarm.number)
    tx.db.execute(this.values(next_try=shared_time(tx) + wait, **values))


def _require(tx: Transaction, number: int) -> Alarm:
    if 0 < number <= MAX_NUMBER and (found := _load(tx, alarms.c.number == number)):
        return found[0]
    raise NotFound(f"There is no alarm {number}.")


def _load(
    tx: Transaction,
    condition: ColumnElement[bool],
    first: ColumnElement[int] | None = None,
    limit: int | None = None,
) -> list[Alarm]:
    order = [] if first is None else [first]
    query = select(alarms).where(condition).order_by(*order, alarms.c.number.desc()).limit(limit)
    rows = tx.db.execute(query).all()
    causes = events.with_ids(tx, [row.event for row in rows]) if rows else {}
    return [
        Alarm(
            *(row.number, row.kind, row.door, row.first, row.latest, row.times),
            *(row.acknowledged, row.acknowledged_by, causes.get(row.event)),
        )
        for row in rows
    ]
