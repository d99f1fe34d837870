"""`log`: the events, their hash chains and incident holds. Also `clock`, on which retention depends."""

import json
from dataclasses import asdict
from itertools import islice
from typing import Annotated

import typer

from enrollment import times
from enrollment.access import clock, history
from enrollment.log import audit, events
from enrollment.log.catalogue import KINDS, Kind
from enrollment.people import lookup, people
from enrollment.privacy import export, holds, notes
from kiosk.cli import site
from kiosk.workflows import exports

DEFAULT_LIMIT = 50

commands = typer.Typer()
app = typer.Typer(invoke_without_command=True)
commands.add_typer(app, name="log")

Person = Annotated[str | None, typer.Option(metavar="ID")]


@app.callback()
def log(
    context: typer.Context,
    person: Person = None,
    kinds: Annotated[
        list[str] | None, typer.Option("--kind", help="Such as granted; repeat for several.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME")] = None,
    door: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**9, help=f"Only the newest; the table shows {DEFAULT_LIMIT}.")
    ] = None,
    as_json: site.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="For a spreadsheet. The export is logged.")] = False,
) -> None:
    """Show events, oldest first."""
    if context.invoked_subcommand:
        return
    for kind in kinds or ():
        if kind not in KINDS:  # an empty list would say that it never happened
            site.fail(f"No event is called {kind!r}. Use one of: {', '.join(KINDS)}.", site.MISCONFIGURED)
    with site.opened(context) as (settings, store):
        zone = settings.site.zone
        wanted = events.Filter(
            lookup.exactly(store, person) if person else None,
            kinds or (),
            times.parse_moment(since, zone) if since else None,
            times.parse_moment(until, zone, end=True) if until else None,
            door,
        )
        if as_csv:
            site.print_utf8(
                exports.events_csv(store, site.actor(), wanted, zone, oldest_first=True, limit=limit)
            )
            return
        if limit or not as_json:
            found = iter(list(islice(events.stream(store, wanted), limit or DEFAULT_LIMIT))[::-1])
        else:
            found = events.stream(store, wanted, oldest_first=True)
        if as_json:
            site.print_utf8(json.dumps(export.jsonable(asdict(event))) + "\n" for event in found)
        else:
            rows = (
                (
                    f"{e.time.astimezone(zone):%Y-%m-%d %H:%M:%S}",
                    e.door,
                    e.kind,
                    e.who,
                    e.actor,
                    e.explain(zone),
                )
                for e in found
            )
            site.table(("Time", "Door", "Event", "Person", "By", "Reason"), rows)


@app.command()
def who(
    context: typer.Context,
    since: Annotated[str, typer.Option(metavar="TIME")],
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Default: now.")] = None,
    door: Annotated[str | None, typer.Option(metavar="NAME", help="Default: this door.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="For a spreadsheet. The export is logged.")] = False,
) -> None:
    """List who could enter a door in a past period, by their groups, validity and suspensions then."""
    with site.opened(context) as (settings, store):
        zone = settings.site.zone
        end = times.parse_moment(until, zone, end=True) if until else None
        answer = history.who_could_enter(
            store, door or store.door, times.parse_moment(since, zone), end, zone
        )
        if as_csv:
            site.print_utf8(exports.holders_csv(store, site.actor(), answer, zone))
        else:
            site.table(exports.HOLDERS_HEADER, exports.holder_rows(answer, zone))
    if answer.unsure_before:
        typer.echo(
            f"Before {times.show(answer.unsure_before, zone)} this may be incomplete or wrong: "
            "the log does not hold the values of earlier changes.",
            err=True,
        )


@app.command()
def verify(context: typer.Context) -> None:
    """Check that no event was edited or removed. Exits 1 if one was."""
    with site.opened(context) as (_, store):
        verdict = audit.verify(store)
    for problem in verdict.problems:
        typer.echo(problem)
    if verdict.problems:
        site.fail("The log was tampered with, or is damaged. Compare it with a backup.")
    if verdict.gaps:
        typer.echo(f"None of the {verdict.events} events was altered, but some never reached the log.")
        typer.echo(f"Gaps: {verdict.gaps}. Each is marked by an event of the kind {Kind.EVENTS_MISSING}.")
    else:
        typer.echo(f"The log is intact: {verdict.events} events.")
    for door, sequence in verdict.heads.items():
        typer.echo(f"Door {door!r} is at event {sequence}.")


@app.command()
def hold(
    context: typer.Context,
    reason: Annotated[str, typer.Option(metavar="TEXT")],
    since: Annotated[str, typer.Option(metavar="TIME")],
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Default: now.")] = None,
    person: Annotated[
        str | None, typer.Option(metavar="ID", help="Whom it is about. Their hands are kept too.")
    ] = None,
) -> None:
    """Keep the events of an incident beyond the retention period."""
    with site.opened(context) as (settings, store):
        start = times.parse_moment(since, settings.site.zone)
        end = times.parse_moment(until, settings.site.zone, end=True) if until else store.now()
        key = people.by_id(store, person).key if person else None
        typer.echo(f"Placed hold {holds.place(store, site.actor(), reason, start, end, key)}.")


@app.command("holds")
def list_holds(context: typer.Context) -> None:
    """List the holds."""
    with site.opened(context) as (settings, store):
        zone = settings.site.zone
        rows = [
            (hold.id, times.show(hold.since, zone), times.show(hold.until, zone, end=True), hold.reason)
            for hold in holds.active(store)
        ]
    site.table(("Hold", "Since", "Until", "Reason"), rows)


@app.command()
def release(context: typer.Context, number: int) -> None:
    """End a hold."""
    with site.opened(context) as (_, store):
        holds.release(store, site.actor(), number)
    typer.echo(f"Released hold {number}.")


@app.command()
def redact(
    context: typer.Context,
    words: list[str],
    places: Annotated[str, typer.Option("--in", metavar="PLACES", help="Such as event-12,hold-3.")],
) -> None:
    """Take words out of typed reasons, as `people erase` suggests."""
    with site.opened(context) as (_, store):
        notes.redact(store, site.actor(), dict.fromkeys(places.split(","), words))
    typer.echo("Redacted.")


@commands.command("clock")
def check_clock(
    context: typer.Context,
    confirm: Annotated[bool, typer.Option("--confirm", help="Say that the time is right.")] = False,
) -> None:
    """Say whether the site believes this computer's clock. Exits 1 if not."""
    with site.opened(context) as (settings, store):
        if confirm:
            clock.confirm(store, site.actor())
        state = clock.check(store)
    if state.problem:
        site.fail(state.problem)
    typer.echo(f"The clock is believed: {state.now.astimezone(settings.site.zone):%Y-%m-%d %H:%M %Z}.")
