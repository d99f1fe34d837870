"""`key`: the site's key file."""

import typer

from enrollment.db.store import rotate_key
from kiosk.cli import site

commands = typer.Typer()
app = typer.Typer(no_args_is_help=True, help="Look after the site's key.")
commands.add_typer(app, name="key")


@app.command()
def rotate(context: typer.Context) -> None:
    """Replace the site key. Doors go on working meanwhile."""
    with site.opened(context) as (_, store):
        rotate_key(store, site.actor())
    typer.echo(f"The key is rotated. Make a new recovery copy of {store.key_file} now:")
    typer.echo("the old copy opens neither the database nor new backups. The new file opens old backups too.")
    if store.database.file is None:
        typer.echo("Running doors and desks take it over by themselves. Copy it to any that is switched off.")
