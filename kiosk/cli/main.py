"""The `hand-kiosk` command. It imports a command's module only to run it, so that light ones start fast."""

from importlib import import_module, metadata
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from kiosk.install.packaged import DEFAULT_CONFIG

# By section of `--help`: each command's module in kiosk/cli/commands, and its line there.
SECTIONS = {
    "Set up": {
        "demo": ("demo", "Try the door on generated hands, with no hardware."),
        "init": ("init", "Make a new site."),
        "doctor": ("service", "Check all that the door depends on."),
        "scanner": ("doors.scanner", "Test the scanner, and print a guide for hands."),
        "pair": ("service", "Take a key from an access panel."),
        "install-service": ("service", "Run this site as a systemd service."),
        "certificate": ("certificate", "Let other machines use the desk."),
    },
    "The door": {
        "run": ("door", "Run the door."),
        "lock": ("door", "Lock the door now."),
        "open": ("doors.orders", "Unlock a door once."),
        "unlock": ("doors.orders", "Keep a door unlocked until a time."),
        "doors": ("doors.register", "See the site's doors, and set their unlock hours."),
        "lockdown": ("doors.lockdown", "Refuse everyone at every door."),
        "alarms": ("doors.alarms", "List and acknowledge alarms."),
    },
    "People": {
        "enroll": ("enroll", "Enrol a hand."),
        "people": ("people", "Add, change, suspend and erase people."),
        "groups": ("groups", "Give people doors and hours."),
        "schedules": ("groups", "Set weekly hours, for groups."),
        "holidays": ("groups", "Set the days that have hours of their own."),
        "staff": ("staff", "Manage who may log in to the desk."),
        "tokens": ("staff", "Manage which programs may use the API."),
    },
    "Recognition": {
        "identify": ("hands", "Say whose hand an image shows."),
        "inspect": ("hands", "Draw every stage of reading one image."),
        "calibrate": ("hands", "Show the thresholds and their error rates."),
        "weak-hands": ("hands", "List people whose scores run close to the threshold."),
        "evaluate": ("evaluate", "Measure the matchers on your own scans."),
    },
    "Data": {
        "attendance": ("doors.attendance", "Show hours, visits and who is in."),
        "log": ("log", "Show, verify and hold events."),
        "clock": ("log", "Say whether the site believes this computer's clock."),
        "backup": ("backup", "Write the whole site to one encrypted file."),
        "restore": ("backup", "Bring a site back from a backup."),
        "key": ("keys", "Look after the site's key."),
    },
}
MODULES = {name: module for section in SECTIONS.values() for name, (module, _) in section.items()}


class LazyCommands(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = {name: TyperCommand(name) for name in MODULES}  # names alone, for "Did you mean"

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in MODULES:
            return None
        loaded = typer.Typer(rich_markup_mode=None)
        loaded.add_typer(import_module(f"kiosk.cli.commands.{MODULES[cmd_name]}").commands)
        return typer.main.get_group(loaded).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, MODULES))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), line) for name, (_, line) in section.items()])


app = typer.Typer(
    cls=LazyCommands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hand-kiosk {metadata.version('hand-kiosk')}")
        raise typer.Exit


@app.callback()
def choose_site(
    context: typer.Context,
    config: Annotated[
        Path, typer.Option(envvar="HAND_KIOSK_CONFIG", metavar="FILE", help="The site's kiosk.toml.")
    ] = DEFAULT_CONFIG,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Door access by hand recognition on a flatbed scanner."""
    context.obj = config


def main() -> None:
    app()
