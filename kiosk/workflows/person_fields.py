"""A person's fields as staff type them: in a form, as a command's options, or in a call to the API."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from enrollment import times
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.people import people, visitors
from enrollment.people.actor import Actor, Role
from enrollment.people.people import Edits, Person
from kiosk.workflows.confirmation import Confirm


@dataclass(frozen=True)
class PersonFields:
    """None leaves a field as it is. An empty one is cleared."""

    id: str | None = None
    name: str | None = None
    valid_from: str | None = None
    valid_until: str | None = None  # a date alone includes that whole day
    card: str | None = None
    groups: Sequence[str] | None = None

    def parsed(self, zone: tzinfo) -> Edits:
        edits = Edits()
        if self.id is not None:
            edits["id"] = self.id.strip()
        if self.name is not None:
            if self.name.isspace():
                raise Refused("The name is only spaces. Type one.")
            edits["name"] = self.name
        if self.valid_from is not None:
            edits["valid_from"] = _moment(self.valid_from, zone)
        if self.valid_until is not None:
            edits["valid_until"] = _moment(self.valid_until, zone, end=True)
        if self.card is not None:
            edits["card"] = people.card_number(self.card) if self.card.strip() else None
        if self.groups is not None:
            edits["groups"] = [group for group in self.groups if group.strip()]
        return edits


def add(store: Store, actor: Actor, fields: PersonFields, zone: tzinfo) -> Person:
    actor.require(Role.STAFF)
    details = fields.parsed(zone)
    with store.writing(actor) as tx:
        return people.create(tx, details.pop("id", ""), details)


def add_visitor(store: Store, actor: Actor, fields: PersonFields, zone: tzinfo) -> tuple[Person, str]:
    """The visitor, and their PIN."""
    actor.require(Role.STAFF)
    return visitors.add(store, actor, fields.name or "", zone, **fields.parsed(zone))


def edit(
    store: Store, actor: Actor, key: str, fields: PersonFields, zone: tzinfo, confirm: Confirm
) -> Person:
    actor.require(Role.STAFF)
    return people.edit(store, actor, key, **confirmed(people.get(store, key), fields.parsed(zone), confirm))


def confirmed(before: Person, edits: Edits, confirm: Confirm) -> Edits:
    if before.visitor and before.valid_until and not edits.get("valid_until", before.valid_until):
        confirm("With no end date, this visitor can enter for ever.")
    return edits


def _moment(text: str, zone: tzinfo, end: bool = False) -> datetime | None:
    return times.parse_moment(text, zone, end) if text.strip() else None
