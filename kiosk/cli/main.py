"""The `hand-kiosk` command."""

from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli.commands import (
    backup,
    certificate,
    demo,
    door,
    enroll,
    evaluate,
    groups,
    hands,
    init,
    keys,
    log,
    people,
    service,
    staff,
)
from kiosk.install.packaged import DEFAULT_CONFIG

SECTIONS = {
    "Set up": [demo, init, service, certificate],
    "The door": [door],
    "People": [enroll, people, groups, staff],
    "Recognition": [hands, evaluate],
    "Data": [log, backup, keys],
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for section, modules in SECTIONS.items():
    for module in modules:
        for command in (*module.commands.registered_commands, *module.commands.registered_groups):
            command.rich_help_panel = section
        app.add_typer(module.commands)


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
