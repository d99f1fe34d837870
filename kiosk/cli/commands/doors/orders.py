"""`open` and `unlock`: orders to this door, or to another of the site."""

import logging
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from enrollment.access.orders import Order, Receipt, Verb
from kiosk.cli import site
from kiosk.daemon import control, standalone
from kiosk.daemon.messages import GiveOrder
from kiosk.settings.sections import Settings
from kiosk.workflows import doors

commands = typer.Typer()

DoorName = Annotated[str | None, typer.Option("--door", metavar="NAME", help="Default: this kiosk's own.")]
WHY = "Why, for the log."


@commands.command("open")
def open_once(
    context: typer.Context,
    reason: Annotated[str, typer.Option(metavar="TEXT", help=WHY)],
    name: DoorName = None,
) -> None:
    """Unlock a door once, for the usual time."""
    with _reached(context, name) as (_, door):
        receipt = doors.open_once(door, site.actor(), reason)
    typer.echo("Opened." if receipt.confirmed else "Sent the pulse; this relay cannot confirm it.")


@commands.command()
def unlock(
    context: typer.Context,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Such as 17:30; within a day.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help=WHY)] = None,
    end: Annotated[bool, typer.Option("--end", help="Lock it again now.")] = False,
    name: DoorName = None,
) -> None:
    """Keep a door unlocked for anyone, until a time. A lockdown or a restart ends that too."""
    if (until, reason) != (None, None) if end else None in (until, reason):
        site.fail("Give either --until and --reason, or --end.", site.MISCONFIGURED)
    with _reached(context, name) as (settings, door):
        if end:
            confirmed = doors.end_unlock(door, site.actor()).confirmed
            typer.echo("Locked." if confirmed else "Sent lock; this relay cannot confirm it.")
        else:
            moment = doors.unlock(door, site.actor(), until or "", reason or "", settings.site.zone)
            typer.echo(f"Unlocked until {moment.astimezone(settings.site.zone):%Y-%m-%d %H:%M}.")


@contextmanager
def _reached(context: typer.Context, name: str | None) -> Iterator[tuple[Settings, doors.Obey]]:
    """This kiosk's own door is reached without the database, which may be down."""
    settings = site.load(context)
    with site.reporting():
        if name and doors.is_elsewhere(name, settings.door.name):
            with site.connect(settings) as store:
                yield settings, doors.through_store(store, name)
        else:
            yield settings, partial(_obey_here, context.obj, settings)


def _obey_here(config: Path, settings: Settings, order: Order) -> Receipt:
    if receipt := control.ask(config, GiveOrder(order=order)):
        return receipt
    if order.verb is Verb.UNLOCK:
        return Receipt(
            False, detail="The door is not running, and only a running door keeps itself unlocked."
        )
    for number in (signal.SIGTERM, signal.SIGHUP):  # leave through the `with`, which locks
        signal.signal(number, lambda *_: sys.exit(site.REFUSED))
    logging.getLogger("kiosk").setLevel(logging.ERROR)
    with standalone.entrance(config, settings) as entrance:
        receipt = entrance.obey(order)
        if receipt.done and order.verb is Verb.OPEN:
            time.sleep(settings.door.unlock_seconds)
    return receipt
