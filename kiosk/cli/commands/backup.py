"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from enrollment.backup import backup
from enrollment.backup.restore import restore
from kiosk.cli import site
from kiosk.cli.refitting import refit_unless_running

commands = typer.Typer()


@commands.command("backup")
def back_up(
    context: typer.Context,
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite an earlier backup.")] = False,
) -> None:
    """Write the whole site to one encrypted file. Doors go on working meanwhile."""
    with site.opened(context) as (_, store):
        backup.write(store, site.actor(), file, replace=replace)
    typer.echo(f"Wrote {file}. It opens only with {store.key_file}: keep a copy of that, in another place.")


@commands.command("restore")
def restore_site(
    context: typer.Context,
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a site that is in use.")] = False,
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
        )
    typer.echo(f"Restored {done.people} {'person' if done.people == 1 else 'people'}.")
    if done.still_suspended or done.still_erased:
        typer.echo(
            f"As decided since the backup, {done.still_suspended} stay suspended, {done.still_erased} erased."
        )
    if done.to_check:
        typer.echo(
            "The backup gives these people dates, doors, hours, a card or a hand withdrawn since, so they "
            f"are suspended. Check each, then run `hand-kiosk people resume ID`: {', '.join(done.to_check)}"
        )
    with site.opened(context) as (_, store):
        refit_unless_running(context.obj, store)
