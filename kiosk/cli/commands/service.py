"""`doctor` and `install-service`: putting a site into service."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from enrollment.text import printable
from kiosk.cli import site
from kiosk.install import service
from kiosk.install.doctor import Grade, examine, port_lines, scanner_lines

GRADE_COLOURS = ("green", "yellow", "red")

commands = typer.Typer()


@commands.command()
def doctor(context: typer.Context) -> None:
    """Check the scanner, relay, store, key, clock and disk. Never unlocks the door."""
    settings = site.load(context)
    well = True
    with site.reporting():
        for finding in examine(context.obj, settings):
            mark = typer.style(f"{finding.grade.name:<5}", GRADE_COLOURS[finding.grade])
            detail = printable(finding.detail).replace(", then run `hand-kiosk doctor`", "")
            typer.echo(f"{mark}  {finding.part:<9}  {detail}")
            well &= finding.grade < Grade.FAULT
    found = {"scanner": scanner_lines(settings.scanner.deadline_seconds), "relay": port_lines()}
    for section, lines in found.items():
        if lines:
            typer.echo(f"\n# Attached now. Copy one line into {printable(str(context.obj))}.\n[{section}]")
            typer.echo("\n".join(map(printable, lines)))
    if not well:
        raise typer.Exit(site.REFUSED)


@commands.command()
def install_service(
    context: typer.Context,
    screen: Annotated[bool, typer.Option("--screen", help="Also show the door screen at boot.")] = False,
    root: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only write the files, into this system image.")
    ] = None,
) -> None:
    """Run this site as a systemd service, now and at every boot."""
    settings = site.load(context)
    program = Path(sys.argv[0]).resolve()
    with site.reporting():
        try:
            if not root:
                service.check_machine(program, settings, screen)
            image = (root or Path("/")).resolve()
            for file in service.write_files(context.obj.resolve(), settings, program, screen, image):
                typer.echo(f"Wrote {file}")
            if not root:
                service.start_services(screen)
                typer.echo("The service is running. Check it with `sudo hand-kiosk doctor`.")
        except service.InstallError as error:
            site.fail(str(error))
