"""`demo`: the whole product, with no hardware and no config."""

import signal
import time
from contextlib import suppress
from typing import Annotated

import typer

from kiosk.cli import site
from kiosk.demo import cast, show
from kiosk.demo.premises import ADMIN

commands = typer.Typer()


@commands.command()
def demo(
    serve: Annotated[
        bool | None,
        typer.Option(help="Stay up afterwards, with a page to try it on. Default: if run from a terminal."),
    ] = None,
) -> None:
    """Run the real door on generated hands. Needs no hardware and no config, and keeps nothing."""
    # Leave as on Ctrl-C, which cleans up. SIGINT is named too: a script's background job starts deaf to it.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    typer.echo("Making a temporary site, with a folder for a scanner and a simulated relay board.")

    try:
        with site.reporting(), show.running() as door:
            threshold = door.daemon.door.recognizer().thresholds["identify"].value
            typer.echo(
                f"Enrolled {len(cast.MEMBERS)} generated people. A score of {threshold:.3f} opens the door.\n"
            )
            for act in cast.NARRATED.values():
                story = typer.style(door.play(act), fg="green" if act.admits else "yellow")
                typer.echo(f"  {f'{act.who}, {act.how}':31}{story}")
            typer.echo("\nEvery outcome was the right one.")
            if site.at_keyboard() if serve is None else serve:
                with suppress(KeyboardInterrupt):
                    typer.echo(
                        f"\n  Try it yourself  http://{door.daemon.web.address}/demo/\n"
                        f"  The desk         http://{door.daemon.web.address}/desk/\n"
                        f"  Log in as        {ADMIN}, password {door.password}\n\n"
                        "Ctrl-C ends the demo and deletes the site."
                    )
                    while True:
                        time.sleep(1)
    except show.WentWrong as error:
        site.fail(str(error))
