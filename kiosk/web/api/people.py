"""People, their PINs, and visitors. An ID may hold a slash, so nothing follows it in an address."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Field, field_validator, model_validator

from enrollment.errors import Refused
from enrollment.people import lookup, people
from enrollment.text import fold
from kiosk.web.api.call import PAGE, Answer, Confirming, Limit, Sent, ThisCall
from kiosk.workflows import erasing, person_fields, pins, standing, syncing
from kiosk.workflows.person_fields import PersonFields

TIME = "Like 2030-01-31, 2030-01-31T17:30 or 2030-01-31T17:30:00Z. With no offset, in the site's time zone."

router = APIRouter(tags=["people"])


class Person(Answer):
    id: str
    name: str
    valid_from: datetime | None
    valid_until: datetime | None = Field(description="The first moment that is no longer valid.")
    card: str | None = Field(description="Digits, as text: not every JSON reader can hold the number.")
    groups: list[str]
    suspended: bool
    visitor: bool
    has_pin: bool
    hands: list[str] = Field(description="Which are enrolled: left, right.")
    created: datetime
    last_used: datetime | None

    @field_validator("card", mode="before")
    @classmethod
    def _digits(cls, card: int | None) -> str | None:
        return None if card is None else str(card)

    @field_validator("hands", mode="before")
    @classmethod
    def _sides(cls, hands: dict[str, int]) -> list[str]:
        return sorted(hands)


class People(Answer):
    people: list[Person]
    next: str | None = Field(description="The `after` of the next page, or null on the last.")


class Details(Sent):
    id: str | None = None
    name: str | None = Field(default=None, examples=["Ann Lee"])
    valid_from: str | None = Field(default=None, description=TIME)
    valid_until: str | None = Field(
        default=None, description=f"{TIME} A date alone includes that day.", examples=["2090-01-31"]
    )
    card: str | int | None = None
    groups: list[str] = Field(default_factory=list, examples=[["Everyone"]])

    def fields(self, **fixed: str) -> PersonFields:
        given = self.model_dump(include=set(Details.model_fields), exclude_unset=True)
        texts: dict[str, Any] = {name: "" if value is None else str(value) for name, value in given.items()}
        return PersonFields(**texts | {"groups": given.get("groups")} | fixed)


class Changes(Details):
    """What is left out stays as it is, and null clears. A person may be sent back as they were fetched."""

    suspended: bool | None = Field(default=None, description="Lifting another's suspension needs `confirm`.")

    @model_validator(mode="before")
    @classmethod
    def _without_what_is_only_read(cls, sent: object) -> object:
        only_read = Person.model_fields.keys() - cls.model_fields.keys()
        return {k: v for k, v in sent.items() if k not in only_read} if isinstance(sent, dict) else sent


class Pin(Sent):
    pin: str = Field(default="", description="6 to 12 digits. Left out: a random one.")


class Credential(Answer):
    person: Person
    pin: str | None = Field(description="A random PIN, told only this once.")
    can_enter: bool
    access: str = Field(description="In words: where and when they can enter now, or why not.")


class Mention(Answer):
    text: str
    places: list[str]
    words: list[str]


class Erased(Answer):
    wiped: bool = Field(description="If false, the database was busy, and is wiped within the hour.")
    mentions: list[Mention] = Field(description="Typed reasons that may name them: see `log redact`.")


@router.get("/people")
def list_people(
    call: ThisCall, after: Annotated[str, Query(description="An ID.")] = "", limit: Limit = PAGE
) -> People:
    """In order of ID, compared as text."""
    found = lookup.after(call.store, after, limit + 1)
    last = found[limit - 1].id if len(found) > limit else None
    return People.model_validate({"people": found[:limit], "next": last})


@router.get("/people/{id:path}")
def get_person(call: ThisCall, id: str) -> Person:
    return Person.model_validate(people.by_id(call.store, id))


@router.put("/people/{id:path}", responses={201: {"model": Person, "description": "Added"}})
def put_person(call: ThisCall, id: str, sent: Changes, confirm: Confirming, response: Response) -> Person:
    """Add the person with this ID, or change them. Sending the same again changes nothing."""
    if sent.id and fold(sent.id) != fold(id):
        raise Refused("The ID in the body is not the one in the address. Change an ID at the desk.")
    with call.limits.one_at_a_time:
        person, new = syncing.put(
            call.store, call.actor, sent.fields(id=id), sent.suspended, call.zone, confirm
        )
    response.status_code = 201 if new else 200
    return Person.model_validate(person)


@router.delete("/people/{id:path}")
def erase_person(call: ThisCall, id: str, confirm: Confirming) -> Erased:
    """Erase them and their hands for good. Needs the role admin. To end an access, set `valid_until`."""
    with call.limits.one_at_a_time:
        key = people.by_id(call.store, id).key
        return Erased.model_validate(erasing.erase(call.store, call.actor, key, confirm))


@router.put("/pins/{id:path}")
def set_pin(call: ThisCall, id: str, sent: Pin) -> Credential:
    """Give the person with this ID a PIN, in place of any that they have."""
    with call.limits.one_at_a_time:
        key = people.by_id(call.store, id).key
        return _credential(call, key, pins.give(call.store, call.actor, key, sent.pin))


@router.delete("/pins/{id:path}", status_code=204)
def remove_pin(call: ThisCall, id: str) -> None:
    people.set_pin(call.store, call.actor, people.by_id(call.store, id).key, None)


@router.post("/visitors", status_code=201)
def add_visitor(call: ThisCall, sent: Details) -> Credential:
    """With a random PIN. Unless given, the ID is random digits and the visit ends that evening."""
    with call.limits.one_at_a_time:
        visitor, pin = person_fields.add_visitor(call.store, call.actor, sent.fields(), call.zone)
    return _credential(call, visitor.key, pin)


def _credential(call: ThisCall, key: str, pin: str) -> Credential:
    person = people.get(call.store, key)
    now = standing.of(call.store, person, call.door.settings)
    return Credential(
        person=Person.model_validate(person), pin=pin or None, can_enter=now.can_enter, access=now.sentence
    )
