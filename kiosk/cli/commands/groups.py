"""Who may use which door when: `groups`, `schedules` and `holidays`."""

from typing import Annotated

import typer

from enrollment import times
from enrollment.access import groups
from enrollment.text import printable
from kiosk.cli import site
from kiosk.workflows import rules

commands = typer.Typer()
group_app = typer.Typer(no_args_is_help=True, help="Give people doors and hours. No group means no door.")
schedule_app = typer.Typer(no_args_is_help=True, help="Weekly hours, for groups.")
holiday_app = typer.Typer(no_args_is_help=True, help="Days on which only a schedule's Hol hours count.")
commands.add_typer(group_app, name="groups")
commands.add_typer(schedule_app, name="schedules")
commands.add_typer(holiday_app, name="holidays")


@group_app.command("set")
def set_group(
    context: typer.Context,
    name: str,
    doors: Annotated[list[str] | None, typer.Option("--door", help="Repeat for several; '' for all.")] = None,
    schedule: Annotated[str | None, typer.Option(metavar="NAME", help="'' for any hour.")] = None,
    admin_only: Annotated[
        bool | None, typer.Option("--admin-only/--not-admin-only", help="Whether only admins may grant it.")
    ] = None,
) -> None:
    """Make or change a group. What is not given stays as it is; a new group has every door at any hour."""
    with site.opened(context) as (_, store):
        old = rules.find_group(store, name) or groups.Group(name)
        new = groups.Group(
            name,
            rules.door_names(store, doors) or None if doors else old.doors,
            old.schedule if schedule is None else schedule or None,
            old.admin_only if admin_only is None else admin_only,
        )
        groups.save_group(store, site.actor(), new)
        if warning := rules.unknown_doors(store, new):
            typer.echo(printable(warning), err=True)
    list_groups(context)


@group_app.command("remove")
def remove_group(context: typer.Context, name: str) -> None:
    """Remove a group that has no members."""
    with site.opened(context) as (_, store):
        groups.delete_group(store, site.actor(), name)
    list_groups(context)


@group_app.command("list")
def list_groups(context: typer.Context) -> None:
    """List the groups."""
    with site.opened(context) as (_, store):
        rows = [
            (group.name, group.where, group.schedule or "any hour", "admins" if group.admin_only else "staff")
            for group in groups.groups(store)
        ]
    site.table(("Group", "Doors", "Schedule", "Granted by"), rows)


@schedule_app.command("set")
def set_schedule(
    context: typer.Context,
    name: str,
    hours: Annotated[
        str, typer.Argument(help="Like 'Mon-Fri 08:00-18:00; Sat 22:00-06:00; Hol 10:00-14:00'.")
    ],
    yes: site.Yes = False,
) -> None:
    """Make or change a schedule."""
    with site.opened(context) as (_, store):
        rules.save_schedule(store, site.actor(), name, hours, site.asking(yes))
    list_schedules(context)


@schedule_app.command("remove")
def remove_schedule(context: typer.Context, name: str) -> None:
    """Remove a schedule that no group uses."""
    with site.opened(context) as (_, store):
        groups.delete_schedule(store, site.actor(), name)
    list_schedules(context)


@schedule_app.command("list")
def list_schedules(context: typer.Context) -> None:
    """List the schedules."""
    with site.opened(context) as (_, store):
        site.table(("Schedule", "Hours"), groups.schedules(store).items())


@holiday_app.command("add")
def add_holiday(
    context: typer.Context, date: str, name: Annotated[str, typer.Argument()] = "", yes: site.Yes = False
) -> None:
    """Make a day a holiday."""
    with site.opened(context) as (_, store):
        rules.add_holiday(store, site.actor(), date, name, site.asking(yes))
    list_holidays(context)


@holiday_app.command("remove")
def remove_holiday(context: typer.Context, date: str) -> None:
    """Make a holiday an ordinary day."""
    with site.opened(context) as (_, store):
        groups.remove_holiday(store, site.actor(), times.read(date).date())
    list_holidays(context)


@holiday_app.command("list")
def list_holidays(context: typer.Context) -> None:
    """List the holidays."""
    with site.opened(context) as (_, store):
        site.table(("Date", "Holiday"), groups.holidays(store).items())
