"""Keeping the model current on a site where no daemon does it."""

from pathlib import Path
from typing import TYPE_CHECKING

from kiosk import control

if TYPE_CHECKING:
    from enrollment.store import Store


def refit_unless_running(config: Path, store: "Store") -> None:
    if not control.is_running(config):
        from kiosk.door.placement import use_one_thread
        from kiosk.door.refit import refit

        use_one_thread()
        refit(store)
