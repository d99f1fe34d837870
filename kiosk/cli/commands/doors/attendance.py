"""`attendance`: hours, visits and the roll call."""

from typing import Annotated

import typer

from enrollment.log.attendance import present, timesheets
from enrollment.people import people
from kiosk.cli import site
from kiosk.workflows import attendance

commands = typer.Typer()

NOBODY = 'No punches. Only a kiosk with door.direction = "in" or "out" counts for attendance.'


@commands.command("attendance")
def show(
    context: typer.Context,
    since: Annotated[str, typer.Option(metavar="TIME", help="Default: the day of --until.")] = "",
    until: Annotated[str, typer.Option(metavar="TIME", help="A date is included. Default: today.")] = "",
    person: Annotated[str | None, typer.Option(metavar="ID")] = None,
    totals: Annotated[bool, typer.Option("--totals", help="Visits and hours for each person.")] = False,
    roll_call: Annotated[bool, typer.Option("--present", help="Who is in now.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="For payroll.")] = False,
) -> None:
    """Show first in, last out and hours for each person and day. A shift counts on the day that it began."""
    if roll_call and (since or until or person or totals):
        site.fail("--present is about everyone, now. Only --csv goes with it.", site.MISCONFIGURED)
    with site.opened(context) as (settings, store):
        key, zone = people.by_id(store, person).key if person else None, settings.site.zone
        if roll_call:
            table = attendance.roll_call_table(present(store, settings.site.longest_shift), zone)
        else:
            sheets = timesheets(store, attendance.pay_period(store, settings.site, since, until), key)
            table = attendance.total_table(sheets) if totals else attendance.day_table(sheets, zone)
        if as_csv:
            site.print_utf8(attendance.export(store, site.actor(), table, key))
            return
        rows = [[f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row] for row in table.rows]
    site.table(table.header, rows)
    if not rows:
        typer.echo("Nobody is in." if roll_call else NOBODY, err=True)
