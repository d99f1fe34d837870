"""The doors that a site knows. Each kiosk registers its door's name, and keeps reporting how the door is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import ColumnElement, Row, select, true

from enrollment.db.schema import doors, orders, retention_periods
from enrollment.db.shared_time import shared_time
from enrollment.db.store import Store, Transaction
from enrollment.errors import Conflict, NotFound, Refused
from enrollment.log.catalogue import Action, Kind
from enrollment.text import fold

REPORT_SECONDS = 5.0
SILENT_AFTER = timedelta(seconds=30)  # outlasts a restart, and a report that had to wait for the database


class DoorStatus(StrEnum):
    """The one thing to say of a door. The first that applies is chosen."""

    STOPPED = auto()
    SILENT = auto()
    FAULTY = auto()
    OPEN = auto()
    UNLOCKED = auto()
    STARTING = auto()
    LOCKED = auto()
    READY = auto()  # a station without a lock


@dataclass(frozen=True)
class DoorReport:
    """How a door is, by its own account."""

    has_lock: bool = True
    takes_orders: bool = True  # an access panel opens only for a card
    direction: str | None = None
    starting: bool = False
    stopped: bool = False
    faults: Mapping[str, str] = field(default_factory=dict)  # each part's cause
    unlocked: bool = False
    unlocked_until: datetime | None = None  # if on purpose
    open: bool | None = None  # known only with a door contact


@dataclass(frozen=True)
class KnownDoor:
    name: str
    report: DoorReport
    seen: datetime
    silent: bool = False
    unlock_hours: str | None = None

    @property
    def status(self) -> DoorStatus:
        report = self.report
        applies = {
            DoorStatus.STOPPED: report.stopped,
            DoorStatus.SILENT: self.silent,
            DoorStatus.FAULTY: report.faults,
            DoorStatus.OPEN: report.open,
            DoorStatus.UNLOCKED: report.unlocked,
            DoorStatus.STARTING: report.starting,
            DoorStatus.LOCKED: report.has_lock,
        }
        return next((status for status, holds in applies.items() if holds), DoorStatus.READY)

    @property
    def running(self) -> bool:
        return not self.report.stopped and not self.silent

    @property
    def is_desk(self) -> bool:
        """Only enrols, so nobody is kept waiting while it is switched off."""
        return not self.report.has_lock and not self.report.direction

    @property
    def needs_attention(self) -> bool:
        return bool(self.report.faults) if self.running else not self.is_desk


REPORT_JSON = TypeAdapter(DoorReport)


def known(store: Store) -> list[KnownDoor]:
    with store.reading() as tx:
        return _load(tx, true())


def get(store: Store, name: str) -> KnownDoor:
    with store.reading() as tx:
        return require(tx, name)


def report(store: Store, kiosk: str, state: DoorReport, ticket: str = "") -> None:
    """Speak for `store.door`. Raises `Conflict` while another kiosk does. Orders must quote the ticket."""
    this = named(store.door)
    with store.writing() as tx:
        now = shared_time(tx)
        before = tx.db.execute(select(doors).where(this)).first()
        if before and before.kiosk not in (None, kiosk) and _door(before, now).running:
            raise Conflict(
                f"Another kiosk is running as the door {before.name!r}. Give this one its own door.name. "
                f"If it replaces that kiosk, stop that one and wait {SILENT_AFTER.seconds} seconds."
            )
        values = {"name": store.door, "kiosk": kiosk, "ticket": ticket, "seen": now, "missed": False}
        values["report"] = REPORT_JSON.dump_json(state).decode()
        if before:
            tx.db.execute(doors.update().where(this).values(values))
        else:
            tx.db.execute(doors.insert().values(folded_name=fold(store.door), **values))
        if not before or before.kiosk != kiosk:
            tx.log(Kind.DOOR_REGISTERED)
        elif before.missed:
            tx.log(Kind.DOOR_BACK)


def unmissed(store: Store) -> list[str]:
    """The names of the doors that are silent, and of which the log does not say so yet."""
    with store.reading() as tx:
        return [door.name for door in _load(tx, _is_unmissed(tx)) if not door.is_desk]


def log_silence(store: Store, name: str) -> None:
    """Once, whichever kiosks are watching, and not if the door has just reported after all."""
    with store.writing(about=name) as tx:
        if tx.db.execute(doors.update().where(named(name), _is_unmissed(tx)).values(missed=True)).rowcount:
            tx.log(Kind.DOOR_SILENT)


def forget(store: Store, actor: str, name: str) -> None:
    """For a door that is gone. Its events stay, and so does its name in any group."""
    with store.writing(actor, about=get(store, name).name) as tx:
        door = require(tx, name)
        if door.running:
            raise Refused(f"The door {door.name!r} is running. Stop its kiosk first.")
        tx.db.execute(orders.delete().where(orders.c.door == fold(name)))
        tx.db.execute(retention_periods.delete().where(retention_periods.c.door == fold(name)))
        tx.db.execute(doors.delete().where(named(name)))
        tx.log(Action.DOOR_FORGOTTEN)


def require(tx: Transaction, name: str) -> KnownDoor:
    if found := _load(tx, named(name)):
        return found[0]
    names = ", ".join(door.name for door in _load(tx, true()))
    advice = f"The site knows: {names}." if names else "A door is known once its kiosk has run."
    raise NotFound(f"There is no door {name!r}. {advice}")


def named(name: str) -> ColumnElement[bool]:
    return doors.c.folded_name == fold(name)


def _is_unmissed(tx: Transaction) -> ColumnElement[bool]:
    return ~doors.c.missed & (doors.c.seen < shared_time(tx) - SILENT_AFTER)


def _load(tx: Transaction, condition: ColumnElement[bool]) -> list[KnownDoor]:
    now = shared_time(tx)
    rows = tx.db.execute(select(doors).where(condition).order_by(doors.c.folded_name))
    return [_door(row, now) for row in rows]


def _door(row: Row[Any], now: datetime) -> KnownDoor:
    try:
        state = REPORT_JSON.validate_json(row.report)
    except ValidationError:  # one bad row must not hide the other doors
        state = DoorReport(faults={"store": "This door's report was altered in the database."})
    # A report from the future was made before the clock was set back, and proves nothing about now.
    return KnownDoor(row.name, state, row.seen, abs(now - row.seen) > SILENT_AFTER, row.unlock_hours)
