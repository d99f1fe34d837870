"""Giving someone a PIN."""

from enrollment.db.store import Store
from enrollment.people import people
from enrollment.people.actor import Actor, Role


def give(store: Store, actor: Actor, key: str, chosen: str = "") -> str:
    """The chosen PIN, or else a random one. Only a random one is returned, to be shown once."""
    actor.require(Role.STAFF)
    random = "" if chosen.strip() else people.random_pin()
    people.set_pin(store, actor, key, random or chosen.strip())
    return random
