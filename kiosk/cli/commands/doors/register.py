"""`doors`: the doors that the site knows."""

import json
from datetime import tzinfo
from typing import Annotated

import typer

from enrollment.access import doors
from enrollment.access.doors import KnownDoor
from enrollment.privacy.export import jsonable
from kiosk.cli import site
from kiosk.workflows.doors import forget, set_unlock_hours

commands = typer.Typer()
app = typer.Typer(no_args_is_help=True, help="See the site's doors, and set their unlock hours.")
commands.add_typer(app, name="doors")


@app.command("list")
def list_doors(context: typer.Context, as_json: site.Json = False) -> None:
    """Show how each door is. A door is known once its kiosk has run."""
    with site.opened(context) as (settings, store):
        known = doors.known(store)
    if as_json:
        site.print_utf8(json.dumps(_record(door)) + "\n" for door in known)
    else:
        header = "Door", "State", "Direction", "Unlock hours", "Faults"
        site.table(header, [_row(door, settings.site.zone) for door in known])


@app.command("hours")
def unlock_hours(
    context: typer.Context,
    name: str,
    hours: Annotated[str, typer.Argument(help="Like 'Mon-Fri 08:00-18:00'; '' for none.")],
    yes: site.Yes = False,
) -> None:
    """Set the hours in which a door stays unlocked, once a permitted person has entered that day."""
    with site.opened(context) as (_, store):
        set_unlock_hours(store, site.actor(), name, hours, site.asking(yes))
    list_doors(context)


@app.command("forget")
def forget_door(context: typer.Context, name: str) -> None:
    """Take a door that is gone off the list. Its events stay."""
    with site.opened(context) as (_, store):
        forget(store, site.actor(), name)
    list_doors(context)


def _row(door: KnownDoor, zone: tzinfo) -> tuple[object, ...]:
    state = str(door.status)
    if not door.running:
        state += f" since {door.seen.astimezone(zone):%Y-%m-%d %H:%M:%S}"
    elif until := door.report.unlocked_until:
        state += (
            f"{'' if state == 'unlocked' else ', unlocked'} until {until.astimezone(zone):%Y-%m-%d %H:%M}"
        )
    faults = " ".join(f"{part}: {cause}" for part, cause in door.report.faults.items())
    return door.name, state, door.report.direction, door.unlock_hours, faults


def _record(door: KnownDoor) -> dict[str, object]:
    known = {"name": door.name, "state": door.status, "seen": door.seen, "unlock_hours": door.unlock_hours}
    return jsonable(known | vars(door.report))
