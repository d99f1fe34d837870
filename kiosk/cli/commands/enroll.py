"""`enroll`."""

from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli import site
from kiosk.cli.enroller import Enroller
from kiosk.cli.options import Dpi
from kiosk.cli.refitting import refit_unless_running

commands = typer.Typer()


@commands.command()
def enroll(
    context: typer.Context,
    id: Annotated[str | None, typer.Argument(metavar="ID")] = None,
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE")] = None,
    name: Annotated[str | None, typer.Option(help="Shown at the door and in the log.")] = None,
    consent: Annotated[bool, typer.Option("--consent", help="They have agreed to the notice.")] = False,
    scan: Annotated[bool, typer.Option("--scan", help="Take three scans with the site's scanner.")] = False,
    folder: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="A subfolder a person, named by ID."),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Enrol anew a hand that is enrolled.")] = False,
    dpi: Dpi = None,
) -> None:
    """Enrol one hand of a person, from image files or the scanner, or everyone in a folder."""
    one_person = id is not None and bool(files) != scan and not folder
    if not one_person and not (folder and id is None and not scan and name is None):
        site.fail("Give an ID with either image files or --scan; or give --folder alone.", site.MISCONFIGURED)
    if not consent:
        typer.echo(f"{site.load(context).site.consent_notice}\n", err=True)
        site.fail("Nobody is enrolled without consent. Once they agree to this notice, add --consent.", 2)

    with site.opened(context) as (settings, store):
        enroller = Enroller(store, settings, replace=replace, dpi=dpi)
        if folder:
            enroller.from_folder(folder)
        elif id is not None and files:
            enroller.from_files(id, files, name)
        elif id is not None:
            enroller.from_scanner(id, context.obj, name)
        if enroller.enrolled:
            refit_unless_running(context.obj, store)
    if enroller.refused:
        raise typer.Exit(site.REFUSED)
