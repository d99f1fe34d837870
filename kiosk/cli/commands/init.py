"""`init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from enrollment.crypto.files import private_file
from enrollment.db.store import create_store
from kiosk.cli import site
from kiosk.install.packaged import packaged_file
from kiosk.settings.loading import load_settings

commands = typer.Typer()


@commands.command("init")
def make_site(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a new site: a config file, a database and its key. Needs no hardware, and overwrites nothing."""
    config = folder / "kiosk.toml"
    with site.reporting():
        if not config.exists():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            with private_file(config) as file:  # it may come to hold passwords
                file.write(packaged_file("config/kiosk.toml").read_bytes())
        settings = load_settings(config)
        if settings.store.sqlite_file and settings.store.key_file.exists():
            site.fail(
                f"{folder} already holds a site, or its key; nothing was overwritten. "
                "To bring back a lost database, run `hand-kiosk restore`."
            )
        create_store(settings.store.url, settings.store.key_file, settings.door.name).close()
    typer.echo(
        f"Made the site {config}.\n"
        f"Copy {settings.store.key_file} to a safe place off this machine, apart from the backups.\n"
        "Without that key, no hand and no backup can ever be read again.\n"
        f"Next: hand-kiosk --config {shlex.quote(str(config))} doctor"
    )
