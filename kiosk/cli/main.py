"""The `hand-kiosk` command."""

import importlib
import pkgutil
from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli import commands

DEFAULT_CONFIG = Path("/etc/hand-kiosk/kiosk.toml")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").commands)


@app.callback()
def choose_site(
    context: typer.Context,
    config: Annotated[
        Path, typer.Option(envvar="HAND_KIOSK_CONFIG", metavar="FILE", help="The site's kiosk.toml.")
    ] = DEFAULT_CONFIG,
) -> None:
    """Door access by hand recognition on a flatbed scanner."""
    context.obj = config


def main() -> None:
    app()
