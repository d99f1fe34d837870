"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from enrollment.backup import backup
from enrollment.backup.restore import restore
from enrollment.backup.roll_back import RolledBack
from enrollment.text import printable
from kiosk.cli import site
from kiosk.cli.refitting import refit_unless_running

commands = typer.Typer()


@commands.command("backup")
def back_up(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="Default: the next in backup.folder, where old ones are deleted.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite an earlier backup.")] = False,
) -> None:
    """Write the whole site to one encrypted file. Doors go on working meanwhile."""
    with site.opened(context) as (settings, store):
        if file:
            backup.write(store, site.actor(), file, replace=replace)
        else:
            file = backup.write_and_rotate(
                store, site.actor(), settings.backup.folder, settings.backup.keep_days
            )
    typer.echo(f"Wrote {file}. It opens only with {store.key_file}: keep a copy of that, in another place.")


@commands.command("restore")
def restore_site(
    context: typer.Context,
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Over a site in use: take back the access given since.")
    ] = False,
) -> None:
    """Bring a site back from a backup. Put the recovery copy of its key in place first."""
    settings = site.load(context)
    with site.reporting():
        done = restore(
            settings.store.url,
            settings.store.key_file,
            file,
            site.actor(),
            settings.door.name,
            replace=replace,
            backups=settings.backup.folder,
        )
    typer.echo(f"Restored {done.people} {'person' if done.people == 1 else 'people'}.")
    if done.rolled_back:
        _show(done.rolled_back)
        typer.echo(f"The site as it was just before is in {done.undo}.")
    else:
        typer.echo("Shut out again whoever was shut out after the backup, before you start a door.")
    if done.lockdown:
        typer.echo("The site is in lockdown. To lift it: hand-kiosk lockdown off")
    with site.opened(context) as (_, store):
        refit_unless_running(context.obj, store)


def _show(done: RolledBack) -> None:
    typer.echo("Nobody has gained access: what was withdrawn since stays withdrawn.")
    for heading, names in (
        ("Added since, and now gone", done.dropped),
        ("Have lost access that they were given since", done.narrowed),
        ("Groups and schedules that give less again", done.rules),
        ("Back, but suspended and without PIN or card; check each, then `people resume ID`", done.returned),
    ):
        if names:
            typer.echo(printable(f"{heading}: {', '.join(names)}"))
    if done.backup_is_later:
        typer.echo("The backup is later than this database. To have all of it, restore onto an empty one.")
