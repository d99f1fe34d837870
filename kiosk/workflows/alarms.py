"""What every face calls an alarm, and who may acknowledge one."""

from enrollment.db.store import Store
from enrollment.log import alarms
from enrollment.log.alarms import Alarm
from enrollment.log.catalogue import Action, Kind
from enrollment.people.actor import Actor, Role

HEADLINES: dict[str, str] = {
    Kind.DURESS: "Duress PIN used at {door}",
    Kind.DOOR_FORCED: "Door forced open: {door}",
    Kind.ORDER_FORGED: "A forged order was refused by {door}",
    Action.LOCKDOWN_ON: "Lockdown ordered from {door}",
    Kind.PIN_GUESSING: "PINs are being guessed at {door}",
    Kind.DOOR_HELD_OPEN: "Door held open: {door}",
    Kind.DOOR_SILENT: "Door fell silent: {door}",
    Kind.FAULT: "Fault at {door}",
}


def headline(kind: str, door: str) -> str:
    """It names nobody."""
    return HEADLINES.get(kind, "Alarm at {door}").format(door=door)


def acknowledge(store: Store, actor: Actor, number: int, times: int | None = None) -> Alarm:
    """`times` is how often it had happened when it was shown."""
    actor.require(Role.STAFF)
    return alarms.acknowledge(store, actor, number, times)
