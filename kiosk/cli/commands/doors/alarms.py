"""`alarms`: what needs somebody's attention."""

import json
from datetime import tzinfo
from typing import Annotated

import typer

from enrollment.log import alarms
from enrollment.log.alarms import Alarm
from enrollment.privacy.export import jsonable
from kiosk.cli import site
from kiosk.workflows.alarms import acknowledge, headline

commands = typer.Typer()
app = typer.Typer(no_args_is_help=True, help="List and acknowledge alarms.")
commands.add_typer(app, name="alarms")


@app.command("list")
def list_alarms(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Also those lately acknowledged.")] = False,
    as_json: site.Json = False,
) -> None:
    """List the alarms that nobody has acknowledged, the gravest first."""
    with site.opened(context) as (settings, store):
        found = alarms.standing(store) + (alarms.acknowledged(store) if everything else [])
    if as_json:
        site.print_utf8(json.dumps(_record(alarm)) + "\n" for alarm in found)
    else:
        header = "Number", "Time", "Door", "Alarm", "Times", "Details", "Acknowledged by"
        site.table(header, [_row(alarm, settings.site.zone) for alarm in found])


@app.command()
def ack(context: typer.Context, numbers: Annotated[list[int], typer.Argument(metavar="NUMBER...")]) -> None:
    """Say that somebody is seeing to an alarm."""
    with site.opened(context) as (_, store):
        for number in numbers:
            alarm = acknowledge(store, site.actor(), number)
            words = headline(alarm.kind, alarm.door)
            typer.echo(f"Alarm {number} is acknowledged by {alarm.acknowledged_by}. {words}.")


def _row(alarm: Alarm, zone: tzinfo) -> tuple[object, ...]:
    time = f"{alarm.latest.astimezone(zone):%Y-%m-%d %H:%M:%S}"
    return alarm.number, time, alarm.door, alarm.kind, alarm.times, alarm.details, alarm.acknowledged_by


def _record(alarm: Alarm) -> dict[str, object]:
    return jsonable(vars(alarm)) | {"event": alarm.event and jsonable(vars(alarm.event))}
