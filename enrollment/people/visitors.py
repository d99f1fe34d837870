"""Visitors: people with a PIN that soon ends."""

from dataclasses import replace
from datetime import datetime, time, timedelta, tzinfo
from typing import Unpack

from enrollment.db.store import Store, Transaction
from enrollment.errors import Refused
from enrollment.people import people
from enrollment.people.people import Edits, Person

VISIT_ENDS = time(22)


def add(store: Store, actor: str, name: str, zone: tzinfo, /, **details: Unpack[Edits]) -> tuple[Person, str]:
    """A person and their random PIN. By default the ID is random digits and the visit ends that evening."""
    pin = people.random_pin()
    with store.writing(actor) as tx:
        id = details.pop("id", None) or _free_id(tx)
        until = details.get("valid_until") or _evening((details.get("valid_from") or tx.now).astimezone(zone))
        if until <= tx.now:
            raise Refused("That visit is over already. Give it a later end.")
        visitor = people.create(tx, id, {**details, "name": name, "valid_until": until, "visitor": True})
        people.put_pin(tx, visitor.key, pin)
    return replace(visitor, has_pin=True), pin


def _free_id(tx: Transaction) -> str:
    """Digits, for the door's keypad."""
    while people.with_id(tx, id := f"9{people.random_pin()}"):
        pass
    return id


def _evening(arrival: datetime) -> datetime:
    """Someone who comes late has until midnight."""
    evening = datetime.combine(arrival.date(), VISIT_ENDS, arrival.tzinfo)
    midnight = datetime.combine(arrival.date() + timedelta(days=1), time(), arrival.tzinfo)
    return evening if evening - arrival >= timedelta(hours=1) else midnight
