"""Bringing one person into line with another system's record. Doing it twice changes nothing more."""

from dataclasses import replace
from datetime import tzinfo

from enrollment.db.store import Store
from enrollment.log import events
from enrollment.log.catalogue import Action
from enrollment.people import people
from enrollment.people.actor import Actor
from enrollment.people.people import Person
from enrollment.roster.plan import changes_hands
from kiosk.workflows import person_fields
from kiosk.workflows.confirmation import Confirm
from kiosk.workflows.person_fields import PersonFields


def put(
    store: Store, actor: Actor, fields: PersonFields, suspended: bool | None, zone: tzinfo, confirm: Confirm
) -> tuple[Person, bool]:
    """The person with the ID in `fields` as they now are, and whether they are new."""
    before = people.find(store, fields.id or "")
    if before and before.suspended and suspended is False and _suspender(store, before) != actor:
        confirm("Somebody else suspended this person. This lifts their suspension.")
    if before and fields.name is not None and changes_hands(before, fields.name):
        confirm(
            f"The hand or PIN of this ID is that of {before.name!r}, and would now open doors under another "
            "name. If the ID has changed hands, erase its old holder first."
        )
    person = before or person_fields.add(store, actor, fields, zone)
    if before or (person.groups and fields.groups == []):  # to `add`, no groups means the usual one
        person = person_fields.edit(store, actor, person.key, replace(fields, id=None), zone, confirm)
    if suspended not in (None, person.suspended):
        (people.suspend if suspended else people.resume)(store, actor, person.key)
        person = people.get(store, person.key)
    return person, before is None


def _suspender(store: Store, person: Person) -> str | None:
    latest = events.page(store, events.Filter(person.key, [Action.SUSPENDED]), limit=1)
    return latest[0].actor if latest and not person.lapsed else None
