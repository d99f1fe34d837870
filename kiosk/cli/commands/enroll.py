"""`enroll`."""

from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli import site
from kiosk.cli.enroller import Enroller
from kiosk.cli.options import Dpi
from kiosk.cli.refitting import refit_unless_running
from kiosk.languages import languages
from kiosk.recognition.placement import use_one_thread
from kiosk.recognition.recognizer import Recognizer
from kiosk.workflows.enrolment.enrollee import Purpose

commands = typer.Typer()


@commands.command()
def enroll(
    context: typer.Context,
    id: Annotated[str | None, typer.Argument(metavar="ID")] = None,
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE")] = None,
    name: Annotated[str | None, typer.Option(help="Shown at the door and in the log.")] = None,
    consent: Annotated[bool, typer.Option("--consent", help="They have agreed to the notice.")] = False,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Of the notice, if not the site's first language.")
    ] = None,
    scan: Annotated[
        bool, typer.Option("--scan", help="Use the site's scanner, and end with a trial.")
    ] = False,
    folder: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="A subfolder a person, named by ID."),
    ] = None,
    groups: Annotated[
        list[str] | None,
        typer.Option(
            "--group", metavar="NAME", help="For a new ID; a known one must be in it. Repeat for several."
        ),
    ] = None,
    add: Annotated[bool, typer.Option("--add", help="Add scans to a hand that is enrolled.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Enrol anew a hand that is enrolled.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Replace it even with one that does not match.")] = False,
    dpi: Dpi = None,
) -> None:
    """Enrol one hand of a person, from image files or the scanner, or everyone in a folder."""
    if add and replace:
        site.fail("Give only one of --add and --replace.", site.MISCONFIGURED)
    one_person = id is not None and bool(files) != scan and not folder
    if not one_person and not (folder and id is None and not scan and name is None):
        site.fail("Give an ID with either image files or --scan; or give --folder alone.", site.MISCONFIGURED)
    with site.reporting():
        notice = languages.notice_in(site.load(context).site, language)
    if not consent:
        typer.echo(f"{notice}\n", err=True)
        site.fail("Nobody is enrolled without consent. Once they agree to this notice, add --consent.", 2)

    with site.opened(context) as (settings, store):
        use_one_thread()
        purpose = Purpose.ADD if add else Purpose.REPLACE if replace else Purpose.NEW
        recognizer = Recognizer.load(store, settings.matching)
        enroller = Enroller(store, settings, recognizer, notice, purpose, name, groups or (), dpi, yes)
        if folder:
            enroller.from_folder(folder)
        elif id is not None and files:
            enroller.from_files(id, files)
        elif id is not None:
            enroller.from_scanner(id, context.obj)
        if enroller.enrolled:
            refit_unless_running(context.obj, store)
    if enroller.refused:
        raise typer.Exit(site.REFUSED)
