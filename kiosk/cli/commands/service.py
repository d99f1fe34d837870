"""`doctor`, `pair` and `install-service`: putting a site into service."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from drivers.errors import DeviceError
from drivers.outputs.settings import Pairing
from enrollment.crypto.files import private_file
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
            detail = printable(finding.detail)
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
def pair(
    context: typer.Context,
    replace: Annotated[bool, typer.Option("--replace", help="Give up the key that the kiosk has.")] = False,
    seconds: Annotated[int, typer.Option(min=1, max=3600, metavar="N", help="How long to wait.")] = 120,
) -> None:
    """Take the secure channel's key from an access panel that makes its own. Stop the service first.

    Anyone who listens on the line meanwhile learns the key, so pair over a cable that you can see.
    """

    def write_secret(path: Path, secret: bytes) -> None:
        with private_file(path) as file:
            file.write(secret)

    def listening() -> None:
        typer.echo(f"Waiting {seconds} s. Now have the panel set up this reader's secure channel.")

    try:
        proved = site.load(context).relay.pair(Pairing(seconds, replace, write_secret, listening))
    except DeviceError as error:
        site.fail(str(error))
    if not proved:
        site.fail("The key is saved, but the panel has not used it yet. Check with `hand-kiosk doctor`.")
    typer.echo("Paired. From now on the kiosk talks under that key alone, and takes no other.")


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
