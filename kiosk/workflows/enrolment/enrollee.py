"""Whose hand is to be enrolled, and what they agreed to."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from enrollment.access import admin_only
from enrollment.biometrics import hands
from enrollment.db.store import Store
from enrollment.errors import NotFound, Refused
from enrollment.people import people
from enrollment.people.actor import Actor, Role
from enrollment.people.people import Person
from enrollment.text import fold


class Purpose(StrEnum):
    NEW = auto()  # a hand that is not enrolled yet
    REPLACE = auto()
    ADD = auto()  # more scans of a hand that is


class Ended(Refused):
    """The enrolment cannot go on. Whoever holds its scans drops them."""

    def __init__(self, why: str = "") -> None:
        super().__init__(f"This enrolment has ended{f': {why}' if why else ''}.")


@dataclass(frozen=True)
class Enrollee:
    key: str | None  # None for a newcomer, who is stored only together with their hand
    id: str
    name: str
    groups: Sequence[str]  # of a newcomer
    notice: str  # what they agreed to
    revision: int  # the store's, when they did
    purpose: Purpose

    def current(self, store: Store) -> Person | None:
        """The person as the store has them now. Raises `Ended` if their consent no longer stands."""
        if self.key is None:
            if people.find(store, self.id):
                raise Ended("its ID was given to someone meanwhile")
            return None
        try:
            if not hands.destroyed_since(store, self.key, self.revision):
                return people.get(store, self.key)
        except NotFound:
            pass
        raise Ended("the person or their hands were erased")


def known(
    store: Store,
    actor: Actor,
    key: str,
    notice: str,
    purpose: Purpose = Purpose.NEW,
    groups: Sequence[str] = (),
) -> Enrollee:
    """Someone on the roster, who has just agreed to this notice. They must be in these groups already."""
    actor.require(Role.STAFF)
    revision, person = hands.revision(store), people.get(store, key)
    with store.reading() as tx:  # now, and not only once the scans are taken
        admin_only.check_members(admin_only.closed_to(tx, actor), person.groups)
    theirs = {fold(group) for group in person.groups}
    if lacking := [group for group in groups if fold(group) not in theirs]:
        raise Refused(
            f"The ID {person.id!r} exists, and is not in {lacking[0]!r}. Enrolling changes nobody's groups: "
            "check the ID, or edit the person first."
        )
    if purpose is Purpose.ADD and not person.hands:
        raise Refused(f"{person.id!r} has no hand to add scans to. Enrol one first.")
    if purpose is Purpose.NEW and len(person.hands) == len(hands.SIDES):
        raise Refused(f"Both hands of {person.id!r} are already enrolled. Add scans to one, or replace it.")
    return Enrollee(key, person.id, person.name, (), notice, revision, purpose)


def newcomer(
    store: Store, actor: Actor, id: str, notice: str, name: str = "", groups: Sequence[str] = ()
) -> Enrollee:
    """Someone who is not on the roster yet, and has just agreed to this notice."""
    actor.require(Role.STAFF)
    revision = hands.revision(store)
    with store.reading() as tx:
        person = people.newcomer(id, tx.now, {"name": name, "groups": groups}, people.group_names(tx))
        admin_only.check_members(admin_only.closed_to(tx, actor), person.groups)
    if people.find(store, person.id):
        raise Refused(f"The ID {person.id!r} is already in use. Enrol that person from their own page.")
    if not person.groups:  # most likely a member whose ID was mistyped
        raise Refused(
            f"The ID {person.id!r} is new and would be in no group, so no door would open. "
            "Check the ID, or give them a group."
        )
    return Enrollee(None, person.id, person.name, groups, notice, revision, Purpose.NEW)
