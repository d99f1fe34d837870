"""The site's doors, the lockdown, and alarms."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from enrollment.access import doors, lockdown
from enrollment.access.doors import DoorStatus
from enrollment.log import alarms
from kiosk.web.api.call import PAGE, Answer, Limit, Sent, ThisCall
from kiosk.web.api.events import EventRecord
from kiosk.workflows.alarms import acknowledge
from kiosk.workflows.doors import Obey, end_unlock, open_once, reach, unlock

router = APIRouter(tags=["doors"])


class Report(Answer):
    has_lock: bool
    direction: str | None = Field(description="For attendance: in or out.")
    faults: dict[str, str] = Field(description="The cause, for each part that has failed.")
    unlocked: bool
    unlocked_until: datetime | None = Field(description="If staff or a schedule unlocked it.")
    open: bool | None = Field(description="Null without a door contact.")


class Door(Answer):
    name: str
    status: DoorStatus
    seen: datetime = Field(description="When it made its report.")
    report: Report


class Doors(Answer):
    doors: list[Door]


class Opening(Sent):
    reason: str = Field(description="For the log.", examples=["A delivery"])


class Opened(Answer):
    confirmed: bool = Field(description="By the relay. Not every board can.")


class Unlocking(Opening):
    until: str = Field(description="A time of day, or a date with one, within 24 hours.")


class Unlocked(Answer):
    until: datetime


class Lockdown(Sent):
    on: bool


class AlarmRecord(Answer):
    """Something that needs attention. A repeat is counted on the alarm that stands."""

    number: int
    kind: str
    door: str
    first: datetime
    latest: datetime
    times: int = Field(description="How often it has happened, from `first` to `latest`.")
    acknowledged: datetime | None = Field(description="Null while it stands.")
    acknowledged_by: str | None
    event: EventRecord | None = Field(description="The latest, unless retention has removed it.")


class Alarms(Answer):
    alarms: list[AlarmRecord]


@router.get("/doors")
def list_doors(call: ThisCall) -> Doors:
    return Doors.model_validate({"doors": doors.known(call.store)})


@router.post("/doors/{name:path}/open")
def open_door(call: ThisCall, name: str, sent: Opening) -> Opened:
    """Unlock it for a moment. An order that the door has not taken within two seconds is never obeyed."""
    return Opened.model_validate(open_once(_door(call, name), call.actor, sent.reason))


@router.put("/doors/{name:path}/unlock")
def unlock_door(call: ThisCall, name: str, sent: Unlocking) -> Unlocked:
    """Let anyone enter until then."""
    return Unlocked(until=unlock(_door(call, name), call.actor, sent.until, sent.reason, call.zone))


@router.delete("/doors/{name:path}/unlock", status_code=204)
def lock_door(call: ThisCall, name: str) -> None:
    end_unlock(_door(call, name), call.actor)


@router.get("/lockdown")
def get_lockdown(call: ThisCall) -> Lockdown:
    return Lockdown(on=lockdown.is_on(call.store))


@router.put("/lockdown")
def put_lockdown(call: ThisCall, sent: Lockdown) -> Lockdown:
    """While it is on, every door refuses everyone."""
    lockdown.switch(call.store, call.actor, sent.on)
    return sent


@router.get("/alarms")
def list_alarms(call: ThisCall, acknowledged: bool = False, limit: Limit = PAGE) -> Alarms:
    """Those that stand, the gravest first; or those that were acknowledged, the newest first."""
    found = (alarms.acknowledged if acknowledged else alarms.standing)(call.store, limit)
    return Alarms.model_validate({"alarms": found})


@router.post("/alarms/{number}/ack")
def acknowledge_alarm(
    call: ThisCall,
    number: int,
    times: Annotated[int | None, Query(description="As fetched. Refused if it has happened again.")] = None,
) -> AlarmRecord:
    return AlarmRecord.model_validate(acknowledge(call.store, call.actor, number, times))


def _door(call: ThisCall, name: str) -> Obey:
    return reach(call.door, doors.get(call.store, name).name, call.arrived)
