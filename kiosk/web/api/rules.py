"""Groups, and the schedules that they may use."""

from dataclasses import replace

from fastapi import APIRouter
from pydantic import Field

from enrollment.access import groups
from enrollment.errors import NotFound
from kiosk.web.api.call import Answer, Sent, ThisCall
from kiosk.workflows import rules

router = APIRouter(tags=["groups"])


class Group(Answer):
    name: str
    doors: list[str] | None = Field(description="Null: every door.")
    schedule: str | None = Field(description="Null: any hour.")
    admin_only: bool = Field(description="Only an admin may change it, or its members' access.")


class SavedGroup(Group):
    warning: str = Field(description="If it names a door that the site does not know.")


class Groups(Answer):
    groups: list[Group]


class Grant(Sent):
    """Both are required, so that nothing is given by leaving it out."""

    doors: list[str] | None = Field(description="Null: every door.")
    schedule: str | None = Field(description="Null: any hour.")


class Schedules(Answer):
    schedules: dict[str, str] = Field(description="Hours, by name.")


@router.get("/groups")
def list_groups(call: ThisCall) -> Groups:
    return Groups.model_validate({"groups": groups.groups(call.store)})


@router.get("/groups/{name:path}")
def get_group(call: ThisCall, name: str) -> Group:
    if not (group := rules.find_group(call.store, name)):
        raise NotFound(f"There is no group {name!r}.")
    return Group.model_validate(group)


@router.put("/groups/{name:path}")
def put_group(call: ThisCall, name: str, sent: Grant) -> SavedGroup:
    """Make the group, or change it."""
    old = rules.find_group(call.store, name) or groups.Group(name)
    doors = None if sent.doors is None else rules.door_names(call.store, sent.doors)
    group = replace(old, doors=doors, schedule=sent.schedule)
    groups.save_group(call.store, call.actor, group)
    return SavedGroup(**dict(get_group(call, name)), warning=rules.unknown_doors(call.store, group))


@router.delete("/groups/{name:path}", status_code=204)
def delete_group(call: ThisCall, name: str) -> None:
    """Refused while it has members."""
    groups.delete_group(call.store, call.actor, name)


@router.get("/schedules")
def list_schedules(call: ThisCall) -> Schedules:
    return Schedules(schedules=groups.schedules(call.store))
