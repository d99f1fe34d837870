"""`install-service`: putting a site into service."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli import site

commands = typer.Typer()


@commands.command()
def install_service(
    context: typer.Context,
    screen: Annotated[bool, typer.Option("--screen", help="Also show the door screen at boot.")] = False,
    root: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only write the files, into this system image.")
    ] = None,
) -> None:
    """Run this site as a systemd service, now and at every boot."""
    from kiosk import service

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
