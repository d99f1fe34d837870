"""Bringing one person into line with another system's record. Doing it twice changes nothing more."""

from dataclasses import replace
from datetime import tzinfo

from enrollment.db.store import Store
from enrollment.log import events
from enrollment.log.catalogue import Action
from enrollment.people import people
from enrollment.people.actor import Actor, Role
from enrollment.people.people import Person
from enrollment.roster.plan import changes_hands
from kiosk.workflows import person_fields
from kiosk.workflows.confirmation import Confirm
from kiosk.workflows.person_fields import PersonFields


def put(
    store: Store, actor: Actor, fields: PersonFields, suspended: bool | None, zone: tzinfo, confirm: Confirm
) -> tuple[Person, bool]:
    """The person with the ID in `fields` as they now are, and whether they are new. All or nothing."""
    actor.require(Role.STAFF)
    before = people.find(store, fields.id or "")
    if before and before.suspended and suspended is False and _suspender(store, before) != actor:
        confirm("Somebody else suspended this person. This lifts their suspension.")
    if before and fields.name is not None and changes_hands(before, fields.name):
        confirm(
            f"The hand or PIN of this ID is that of {before.name!r}, and would now open doors under another "
            "name. If the ID has changed hands, erase its old holder first."
        )
    edits = replace(fields, id=None).parsed(zone)
    if before:
        person_fields.confirmed(before, edits, confirm)
    with store.writing(actor) as tx:
        person = before or people.create(tx, fields.id or "", edits)
        people.update(tx, person.key, edits)  # a newcomer too, to whom no groups meant the usual one
        if suspended not in (None, person.suspended):
            people.set_suspended(tx, person.key, bool(suspended))
        return people.require(tx, person.key), before is None


def _suspender(store: Store, person: Person) -> str | None:
    latest = events.page(store, events.Filter(person.key, [Action.SUSPENDED]), limit=1)
    return latest[0].actor if latest and not person.lapsed else None
