"""`run` and `lock`. Each sends lock before it loads anything that is slow."""

import logging
import queue
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path

import typer

from drivers.outputs.output import Answer, Delivery
from kiosk.cli import site
from kiosk.daemon import control
from kiosk.daemon.messages import Lock
from kiosk.settings.loading import load_relay_settings
from kiosk.settings.sections import SettingsError

commands = typer.Typer()

LOCK_SECONDS = 5.0  # to wait for a daemon, before going to the relay directly


@commands.command()
def run(context: typer.Context) -> None:
    """Run the door until stopped. SIGHUP reloads the config file."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with _logging_aside(), site.reporting():
        # Before anything that is slow or may fail: a crash may have left the relay on.
        if not control.is_running(context.obj):
            with suppress(SettingsError):
                _lock_directly(context.obj)

        from kiosk.daemon.daemon import Daemon

        daemon = Daemon(context.obj)
        daemon.catch_signals()
        with daemon:
            daemon.serve()


@commands.command()
def lock(context: typer.Context) -> None:
    """Lock the door now. Needs only the relay's settings. To keep everyone out, use `lockdown on`."""
    answer = None
    with suppress(control.ControlError):
        answer = control.ask(context.obj, Lock(), LOCK_SECONDS)
    with site.reporting():
        answer = answer or _lock_directly(context.obj)
    if answer.delivery is Delivery.FAILED:
        site.fail(answer.detail)
    confirmed = answer.delivery is Delivery.CONFIRMED
    typer.echo(answer.detail or ("Locked." if confirmed else "Sent lock; this relay cannot confirm it."))


@contextmanager
def _logging_aside() -> Iterator[None]:
    """Print from a thread of its own: a paused terminal or a full pipe must not keep the relay on."""
    printer = QueueListener(queue.SimpleQueue(), logging.StreamHandler())
    logging.basicConfig(format="%(message)s", handlers=[QueueHandler(printer.queue)])
    logging.raiseExceptions = False  # the disk may be full
    logging.getLogger("kiosk").setLevel(logging.INFO)
    printer.start()
    try:
        yield
    finally:
        printer.stop()


def _lock_directly(config: Path) -> Answer:
    with closing(load_relay_settings(config).make()) as output:
        return output.lock()
