"""Options that several commands share."""

from typing import Annotated

import typer


def _plausible(dpi: float | None) -> float | None:
    if dpi is not None and not 20 <= dpi <= 2400:
        raise typer.BadParameter("should lie between 20 and 2400")
    return dpi


Dpi = Annotated[
    float | None,
    typer.Option(callback=_plausible, help="The images' true resolution. Default: their tag, or else 45."),
]
