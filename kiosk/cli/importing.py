"""`people import` and `people mapping`: roster files on the command line."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from enrollment.errors import Refused
from enrollment.roster import roster, spreadsheet, terms
from enrollment.roster.plan import Change, Plan
from enrollment.roster.terms import RENAME, SKIP, Question, Topic
from enrollment.text import fold, printable
from kiosk.cli import site
from kiosk.workflows import importing
from kiosk.workflows.importing import MassChange, Review, Upload

QUESTIONS_SHOWN = 20


def import_roster(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A CSV or xlsx file with a column of IDs.")],
    yes: site.Yes = False,
    preview: Annotated[bool, typer.Option("--preview", help="Only show what would change.")] = False,
    columns: Annotated[
        list[str] | None, typer.Option("--column", metavar="HEADING=FIELD", help="Such as 'Bye=valid_until'.")
    ] = None,
    statuses: Annotated[
        list[str] | None, typer.Option("--status", metavar="WORD=MEANING", help="Either active or lapsed.")
    ] = None,
    groups: Annotated[
        list[str] | None, typer.Option("--group", metavar="WORD=GROUP", help="Such as 'Off-peak=Evenings'.")
    ] = None,
    renamed: Annotated[
        list[str] | None, typer.Option("--rename", metavar="ID", help="The same person, under another name.")
    ] = None,
    skipped: Annotated[
        list[str] | None, typer.Option("--skip", metavar="ID", help="Leave this row out.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Such as windows-1250.")] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy|ymd", help="For dates like 01/02/2030.")
    ] = None,
    suspend_absent: Annotated[
        bool, typer.Option("--suspend-absent", help="Suspend whoever is not in it.")
    ] = False,
    allow_mass_change: Annotated[
        bool, typer.Option("--allow-mass-change", help="Even if many lose their access.")
    ] = False,
) -> None:
    """Add and update people from a roster file, all or nothing. The site remembers the mappings."""
    answers = [
        *_pairs(Topic.COLUMN, columns),
        *_pairs(Topic.STATUS, statuses),
        *_pairs(Topic.GROUP, groups),
        *((Topic.NAME, id, RENAME) for id in renamed or ()),
        *((Topic.NAME, id, SKIP) for id in skipped or ()),
        *(
            (topic, "", it)
            for topic, it in ((Topic.ENCODING, encoding), (Topic.DATE_ORDER, date_order))
            if it
        ),
    ]
    with site.opened(context) as (settings, store), file.open("rb") as stream:
        upload = Upload(stream.read(spreadsheet.MAX_BYTES + 1), settings.site.zone, {}, suspend_absent)
        review = importing.review(store, site.actor(), upload.answered(answers))
        _check_headings(review)
        while review.questions and site.at_keyboard() and not yes:
            review = importing.review(
                store, site.actor(), review.upload.answered(map(_ask, review.questions))
            )
        if not review.plan:
            _stop(review)
        _show(review, review.plan)
        if preview:
            return
        if not yes and (allow_mass_change or not review.plan.mass_loss):
            site.confirm("Import this?")
        try:
            importing.apply(store, site.actor(), review, allow_mass_change=allow_mass_change)
        except MassChange as error:
            site.fail(f"{error} If it is right, add --allow-mass-change.")
    typer.echo("Imported.")


def mapping(
    context: typer.Context,
    forget: Annotated[str | None, typer.Option(metavar="WORD", help="A heading, status or group.")] = None,
) -> None:
    """Show what the site remembers about its roster files."""
    with site.opened(context) as (_, store):
        if forget is not None:
            terms.forget(store, site.actor(), forget)
        site.table(
            ("About", "In the file", "Means"), ((*key, it) for key, it in terms.remembered(store).items())
        )


def _pairs(topic: Topic, typed: Sequence[str] | None) -> Iterator[tuple[Topic, str, str]]:
    for term, _, meaning in (pair.rpartition("=") for pair in typed or ()):
        if not term.strip():
            site.fail(f"Write --{topic} as 'WORD IN THE FILE=MEANING'.", site.MISCONFIGURED)
        yield topic, term, meaning


def _check_headings(review: Review) -> None:
    headings = [column.heading for column in review.columns]
    for topic, term in review.upload.answers:
        if headings and topic is Topic.COLUMN and term not in map(fold, headings):
            raise Refused(f"The file has no column {term!r}. It has: {', '.join(headings)}.")


def _ask(question: Question) -> tuple[Topic, str, str]:
    typer.echo(printable(question.cause))
    choices = {fold(choice): choice for choice in question.choices}
    prompt = printable(f"{question.term or 'Date order'} ({', '.join(question.choices)})")
    while (answer := fold(typer.prompt(prompt))) not in choices:
        pass
    return question.topic, question.term, choices[answer]


def _stop(review: Review) -> NoReturn:
    typer.echo(printable(f"Nothing was imported. {review.problem}".strip()), err=True)
    for question in review.questions[:QUESTIONS_SHOWN]:
        term, choices = question.term, "|".join(question.choices)
        id = shlex.quote(term)
        option = {
            Topic.NAME: f"--rename {id} if it is the same person, or --skip {id}",
            Topic.DATE_ORDER: f"--date-order {choices}",
        }.get(question.topic, f"--{question.topic} {shlex.quote(f'{term}={choices}')}")
        typer.echo(printable(f"{question.cause} Add {option}."), err=True)
    raise typer.Exit(site.REFUSED)


def _show(review: Review, plan: Plan) -> None:
    zone = review.upload.zone
    for title, changes in (
        ("Lose access", plan.losses),
        ("Gain access", plan.gains),
        ("Other changes", plan.other_changes),
    ):
        if changes:
            typer.echo(f"{title}: {len(changes):,}")
            site.table(("ID", "Name", "Change"), (_describe(change, zone) for change in changes))
            typer.echo()
    if plan.added:
        typer.echo(f"New: {len(plan.added):,}")
        site.table(roster.CSV_HEADER, (roster.cells(person, zone) for person in plan.added))
        typer.echo()
    used = ", ".join(f"{it.heading!r} as {it.field}" for it in review.columns if it.field)
    unused = ", ".join(repr(it.heading) for it in review.columns if it.heading and not it.field)
    lines = [f"Encoding: {review.encoding}."] if review.encoding else []
    lines += [f"Read {used}.", *[f"Columns not used: {unused}."] * bool(unused), *plan.warnings]
    if plan.mass_loss:
        lines.append(f"A mass change: {plan.mass_loss:,} of {plan.current:,} people lose access at once.")
    typer.echo("\n".join(map(printable, [*lines, f"{plan.summary}."])))


def _describe(change: Change, zone: tzinfo) -> tuple[str, str, str]:
    parts = roster.differences(change.before, change.after, zone)
    return (
        change.before.id,
        change.before.name,
        "; ".join(f"{what}: {old} -> {new}" for what, old, new in parts),
    )
