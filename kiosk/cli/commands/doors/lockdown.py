"""`lockdown`, which also works at a door that is cut off from the database."""

from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from enrollment.access import lockdown
from enrollment.errors import StoreError
from kiosk.cli import site
from kiosk.settings.sections import Settings

commands = typer.Typer()


class Switch(StrEnum):
    ON = auto()
    OFF = auto()


@commands.command("lockdown")
def switch_lockdown(
    context: typer.Context, switch: Annotated[Switch | None, typer.Argument()] = None
) -> None:
    """Refuse everyone at every door until it is lifted."""
    settings = site.load(context)
    with site.reporting():
        try:
            with site.connect(settings) as store:
                if switch:
                    lockdown.switch(store, site.actor(), switch is Switch.ON)
                on = switch is Switch.ON if switch else lockdown.is_on(store)
        except StoreError as error:
            if switch is not Switch.ON:
                raise
            _at_this_door(context.obj, settings)
            typer.echo(f"The other doors have not been told. {error}", err=True)
            typer.echo("Lockdown is on at this door. It spreads to the site once the database is reached.")
        else:
            typer.echo("Lockdown is on: everyone is refused." if on else "Lockdown is off.")


def _at_this_door(config: Path, settings: Settings) -> None:
    # These are slow to load, and a lockdown that reaches the database should not wait for them.
    from kiosk.daemon import control, standalone
    from kiosk.daemon.messages import LockDown

    if not control.ask(config, LockDown(actor=site.actor())):
        with standalone.entrance(config, settings) as entrance:
            entrance.journal.lock_down(site.actor())
