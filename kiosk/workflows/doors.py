"""What staff do to a door, whether it is this kiosk's own or one that only the database reaches."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from typing import TYPE_CHECKING

from enrollment import times
from enrollment.access import doors, order_queue, unlock_hours
from enrollment.access.order_queue import Sent
from enrollment.access.orders import LONGEST_UNLOCK_HOURS, Order, Receipt, Verb
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.people.actor import Actor, Role
from enrollment.text import MAX_NOTE_LENGTH, checked, fold
from kiosk.workflows.confirmation import Confirm
from kiosk.workflows.rules import question_nights

if TYPE_CHECKING:  # `open` and `unlock` load no vision
    from kiosk.door.door import Door

POLL_SECONDS = 0.05
RECEIPT_SECONDS = 20.0  # for a door that has taken the order: beyond the age at which it would give up
TIME_OF_DAY = re.compile(r"\d{1,2}[:.]\d\d(:\d\d)?( ?[ap]m)?|\d{1,2} ?[ap]m", re.IGNORECASE)
OVERNIGHT = timedelta(hours=12)  # "02:00" at night is tomorrow's; "17:00" at five past is a slip

Obey = Callable[[Order], Receipt]


class NotDone(Refused):
    """The door refused the order, or never got it."""


def is_elsewhere(name: str | None, own_name: str) -> bool:
    return bool(name) and fold(name or "") != fold(own_name)


def reach(kiosk: "Door", name: str, since: float) -> Obey:
    """The way to a door, for a request that arrived at this monotonic time. No name means the kiosk's own."""

    def still_wanted() -> None:
        """The other door cannot know how long the request lay here, as when this kiosk was frozen."""
        if reason := kiosk.too_slow(since):
            raise NotDone(f"Not sent: {reason}. Try again.")

    def send(order: Order) -> Receipt:
        store = kiosk.store if order.verb is Verb.RELOCK else kiosk.store.provided(still_wanted)
        return _send(store, name, order)

    return send if is_elsewhere(name, kiosk.store.door) else partial(kiosk.obey, since=since)


def through_store(store: Store, name: str) -> Obey:
    return partial(_send, store, name)


def open_once(door: Obey, actor: Actor, reason: str) -> Receipt:
    actor.require(Role.STAFF)
    return _done(door(Order(Verb.OPEN, actor, checked(reason, "reason", MAX_NOTE_LENGTH))), "Not opened")


def unlock(door: Obey, actor: Actor, until: str, reason: str, zone: tzinfo) -> datetime:
    """`until` is a time of day, or a date with one. Returns that moment."""
    actor.require(Role.STAFF)
    now = datetime.now(UTC)
    end, note = unlock_end(until, now, zone), checked(reason, "reason", MAX_NOTE_LENGTH)
    _done(door(Order(Verb.UNLOCK, actor, note, end, (end - now).total_seconds())), "Not unlocked")
    return end


def end_unlock(door: Obey, actor: Actor) -> Receipt:
    actor.require(Role.STAFF)
    return _done(door(Order(Verb.RELOCK, actor)), "Not locked")


def set_unlock_hours(store: Store, actor: Actor, name: str, hours: str, confirm: Confirm) -> None:
    """For admins, because they let in anyone, week after week."""
    actor.require(Role.ADMIN)
    if hours.strip():
        question_nights(hours, doors.get(store, name).unlock_hours, confirm)
    unlock_hours.save(store, actor, name, hours)


def forget(store: Store, actor: Actor, name: str) -> None:
    """For admins, because nobody is told any more if that door is silent."""
    actor.require(Role.ADMIN)
    doors.forget(store, actor, name)


def unlock_end(typed: str, now: datetime, zone: tzinfo) -> datetime:
    typed, today = typed.strip(), now.astimezone(zone).date()
    if TIME_OF_DAY.fullmatch(typed):
        days = today, today + timedelta(days=1)
        end, tomorrow = (times.parse_moment(f"{day} {typed.replace('.', ':')}", zone) for day in days)
        end = tomorrow if end <= now and tomorrow - now <= OVERNIGHT else end
    elif typed:
        end = times.parse_moment(typed, zone, end=True)
    else:
        raise Refused("Say until when, such as 17:30.")
    if end <= now:
        raise Refused(f"{typed} has passed. If you mean tomorrow, give the date too.")
    if end - now > timedelta(hours=LONGEST_UNLOCK_HOURS):
        raise Refused(f"An unlock lasts {LONGEST_UNLOCK_HOURS} hours at most. For more, set unlock hours.")
    return end


def _send(store: Store, name: str, order: Order) -> Receipt:
    sent = order_queue.send(store, name, order)
    if receipt := _wait(store, sent, order_queue.ORDER_SECONDS):
        return receipt
    if order_queue.withdraw(store, sent):
        return Receipt(False, detail=f"The door {sent.door!r} did not answer, so the order has expired.")
    if receipt := _wait(store, sent, RECEIPT_SECONDS):
        return receipt
    raise NotDone(f"The door {sent.door!r} took the order, but did not say how it went. Check the door.")


def _wait(store: Store, sent: Sent, seconds: float) -> Receipt | None:
    give_up = time.monotonic() + seconds
    while not (receipt := order_queue.receipt(store, sent)) and time.monotonic() < give_up:
        time.sleep(POLL_SECONDS)
    return receipt


def _done(receipt: Receipt, otherwise: str) -> Receipt:
    if not receipt.done:
        raise NotDone(f"{otherwise}: {receipt.explanation}")
    return receipt
