"""`people`: the roster."""

import json
import shlex
from collections.abc import Iterable
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from enrollment import times
from enrollment.crypto import files
from enrollment.db.store import Store
from enrollment.people import people, throttle
from enrollment.privacy import export
from enrollment.roster import lapses, roster
from kiosk.cli import importing, site
from kiosk.cli.refitting import refit_unless_running
from kiosk.cli.site import Yes
from kiosk.settings.sections import Settings
from kiosk.workflows import erasing, exports, person_fields, pins, standing
from kiosk.workflows.person_fields import PersonFields

commands = typer.Typer()
app = typer.Typer(no_args_is_help=True, help="Add, change, suspend and erase people.")
commands.add_typer(app, name="people")

Id = Annotated[str, typer.Argument(metavar="ID")]
Name = Annotated[str | None, typer.Option()]
From = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help="Like 2030-01-31 or '2030-01-31 08:00'.")
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="A date alone includes that whole day.")]
Card = Annotated[str | None, typer.Option(metavar="NUMBER", help="The number sent to an access panel.")]
Groups = Annotated[list[str] | None, typer.Option("--group", metavar="NAME", help="Repeat for several.")]


class Side(StrEnum):
    LEFT = auto()
    RIGHT = auto()


@app.command()
def add(
    context: typer.Context,
    id: Id,
    name: Name = None,
    valid_from: From = None,
    until: Until = None,
    card: Card = None,
    groups: Groups = None,
    visitor: Annotated[
        bool, typer.Option("--visitor", help="Give a random PIN that ends this evening.")
    ] = False,
) -> None:
    """Add a person, as yet without a hand."""
    with site.opened(context) as (settings, store):
        zone = settings.site.zone
        fields = PersonFields(id, name, valid_from, until, card, groups)
        if visitor:
            person, pin = person_fields.add_visitor(store, site.actor(), fields, zone)
            end = times.show(person.valid_until, zone, True)
            typer.echo(f"Added {person.id}, with PIN {pin}, until {end}, {person.membership}.")
        else:
            person = person_fields.add(store, site.actor(), fields, zone)
            typer.echo(f"Added {person.id}, {person.membership}.")


@app.command()
def edit(
    context: typer.Context,
    id: Id,
    new_id: Annotated[str | None, typer.Option("--id", metavar="NEW")] = None,
    name: Name = None,
    valid_from: From = None,
    until: Until = None,
    card: Card = None,
    groups: Groups = None,
    yes: Yes = False,
) -> None:
    """Change a person. An empty value, such as --until '', clears the field."""
    fields = PersonFields(new_id, name, valid_from, until, card, groups)
    if fields == PersonFields():
        site.fail("Say what to change; `hand-kiosk people edit --help` lists the fields.", site.MISCONFIGURED)
    with site.opened(context) as (settings, store):
        person = person_fields.edit(
            store, site.actor(), people.by_id(store, id).key, fields, settings.site.zone, site.asking(yes)
        )
    typer.echo(f"Changed {person.id}, who is {person.membership}.")


@app.command("list")
def list_people(
    context: typer.Context,
    search: Annotated[str, typer.Argument(help="Part of a name or an ID.")] = "",
    as_json: site.Json = False,
) -> None:
    """List people by name."""
    with site.opened(context) as (settings, store):
        found = people.search(store, search, limit=None)
    if as_json:
        for person in found:
            typer.echo(json.dumps(export.jsonable(vars(person))))
    else:
        zone = settings.site.zone
        site.table(
            (*roster.CSV_HEADER, "Hands"), ((*roster.cells(p, zone), ", ".join(p.hands)) for p in found)
        )


@app.command()
def show(context: typer.Context, id: Id) -> None:
    """Show one person."""
    with site.opened(context) as (settings, store):
        person, zone = people.by_id(store, id), settings.site.zone
        now = standing.of(store, person, settings)
    consent = person.consent_at and f"{times.show(person.consent_at, zone)}, notice {person.consent_version}"
    rows = (
        *zip(roster.CSV_HEADER, roster.cells(person, zone), strict=True),
        ("Hands", ", ".join(f"{side} (scans: {number})" for side, number in person.hands.items()) or "none"),
        ("PIN", "set, with a duress PIN" if person.has_duress_pin else "set" if person.has_pin else "none"),
        ("Consent", consent or "none"),
        ("Last used", times.show(person.last_used, zone) or "never"),
        ("Access", now.sentence),
    )
    site.table(rows[0], rows[1:])


@app.command()
def suspend(context: typer.Context, id: Id) -> None:
    """Refuse a person at every door, from their next attempt."""
    with site.opened(context) as (_, store):
        person = people.by_id(store, id)
        people.suspend(store, site.actor(), person.key)
    typer.echo(f"Suspended {person.id}.")


@app.command()
def resume(
    context: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...")] = None,
    lapsed_since: Annotated[
        str | None, typer.Option(metavar="TIME", help="All whom imports have suspended since then.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Lift suspensions."""
    if bool(ids) == bool(lapsed_since):
        site.fail("Give either IDs or --lapsed-since.", site.MISCONFIGURED)
    with site.opened(context) as (settings, store):
        if lapsed_since:
            since = times.parse_moment(lapsed_since, settings.site.zone)
            by_import = (
                batch.people for batch in lapses.suspended(store) if batch.time and batch.time >= since
            )
            persons = [person for found in by_import for person in found]
            site.table(("ID", "Name", "Lapsed by"), ((it.id, it.name, it.lapsed) for it in persons))
            if persons and not yes:
                site.confirm(f"Resume these {len(persons):,}?")
            typer.echo(f"Resumed: {lapses.resume(store, site.actor(), persons):,}.")
        for person in [people.by_id(store, id) for id in ids or ()]:
            people.resume(store, site.actor(), person.key)
            typer.echo(f"Resumed {person.id}.")
            _warn_if_barred(store, person.key, settings)


@app.command()
def pin(
    context: typer.Context,
    id: Id,
    choose: Annotated[bool, typer.Option("--choose", help="Ask for the PIN.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the PIN away.")] = False,
    unblock: Annotated[bool, typer.Option("--unblock", help="Only clear the delay after failures.")] = False,
    duress: Annotated[
        bool, typer.Option("--duress", help="Their duress PIN, which opens as usual and raises an alarm.")
    ] = False,
) -> None:
    """Give a person a new random PIN."""
    if choose + remove + unblock > 1:
        site.fail("Give only one of --choose, --remove and --unblock.", site.MISCONFIGURED)
    with site.opened(context) as (settings, store):
        person, which = people.by_id(store, id), "duress PIN" if duress else "PIN"
        if unblock:
            throttle.clear(store, site.actor(), id)
            typer.echo(f"{person.id} may try again at once.")
        elif remove:
            pins.remove(store, site.actor(), person.key, duress=duress)
            typer.echo(f"{person.id} has no {which} now.")
        else:
            chosen = site.ask_secret("PIN") if choose else ""
            random = pins.give(store, site.actor(), person.key, chosen, duress=duress)
            typer.echo(f"The {which} of {person.id} is {random or 'set'}.")
            _warn_if_barred(store, person.key, settings)


@app.command()
def erase(
    context: typer.Context,
    id: Id,
    yes: Yes = False,
    hands_only: Annotated[bool, typer.Option("--hands-only", help="Keep the person and their PIN.")] = False,
    hand: Annotated[Side | None, typer.Option(help="Erase only this hand.")] = None,
) -> None:
    """Erase a person for good. Their events stay, under a pseudonym."""
    with site.opened(context) as (_, store):
        person = people.by_id(store, id)
        what = f"the {hand} hand of {person.id}" if hand else f"{'the hands of ' * hands_only}{person.id}"
        if not yes:
            site.confirm(f"Erase {what}{f' ({person.name})' if person.name else ''} for good?")
        erased = erasing.erase(
            store, site.actor(), person.key, site.asking(yes), hands_only=hands_only or bool(hand), side=hand
        )
        typer.echo(f"Erased {what}.")
        if not erased.wiped:
            typer.echo(
                "Another program is reading the database, so old copies remain in its write-ahead log. "
                "The daemon wipes them within the hour, or the next command does.",
                err=True,
            )
        for mention in erased.mentions:
            command = shlex.join(
                ["hand-kiosk", "log", "redact", "--in", ",".join(mention.places), *mention.words]
            )
            typer.echo(f"\nLeft as it is: {mention.text}\nIf these words mean them, run: {command}")
        refit_unless_running(context.obj, store)


app.command("import")(importing.import_roster)
app.command()(importing.mapping)


@app.command("export")
def export_people(
    context: typer.Context,
    id: Annotated[str | None, typer.Argument(metavar="ID")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a new, private file.")] = None,
) -> None:
    """Print the roster as CSV or, given an ID, all of that person's data as JSON."""
    if out and out.exists():
        site.fail(f"{out} exists. Choose another name.")
    with site.opened(context) as (settings, store):
        lines: Iterable[str]
        if id is None:
            lines = exports.roster_csv(store, site.actor(), settings.site.zone)
        elif person := people.find(store, id):
            lines = exports.person_json(store, site.actor(), person.key)
        else:
            site.fail(f"Nobody has the ID {id!r}. To write the roster to a file, use --out FILE.")
        if out:
            with files.private_file(out) as file:
                file.writelines(line.encode() for line in lines)
        else:
            site.print_utf8(lines)


def _warn_if_barred(store: Store, key: str, settings: Settings) -> None:
    if not (now := standing.of(store, people.get(store, key), settings)).can_enter:
        typer.echo(now.sentence, err=True)
