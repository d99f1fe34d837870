"""Giving someone a PIN or a duress PIN, and taking it away."""

from enrollment.db.store import Store
from enrollment.people import people, pins
from enrollment.people.actor import Actor, Role


def give(store: Store, actor: Actor, key: str, chosen: str = "", *, duress: bool = False) -> str:
    """The chosen PIN, or else a random one. Only a random one is returned, to be shown once."""
    actor.require(Role.STAFF)
    random = "" if chosen.strip() else people.random_pin()
    (pins.set_duress if duress else people.set_pin)(store, actor, key, random or chosen.strip())
    return random


def remove(store: Store, actor: Actor, key: str, *, duress: bool = False) -> None:
    actor.require(Role.STAFF)
    (pins.set_duress if duress else people.set_pin)(store, actor, key, None)
