"""Keeping the model current on a site where no daemon does it."""

from pathlib import Path

import typer

from enrollment.db.store import Store
from enrollment.errors import Unavailable
from kiosk.daemon import control


def refit_unless_running(config: Path, store: Store) -> None:
    if not control.is_running(config):
        # Imported here, because OpenCV and SciPy would slow every `people` command.
        from kiosk.recognition.placement import use_one_thread
        from kiosk.recognition.refit import refit

        use_one_thread()
        try:
            refit(store)
        except Unavailable as error:  # what the command itself did is stored, and must not look failed
            typer.echo(f"Not refitted: {error} Then run `hand-kiosk calibrate`.", err=True)
