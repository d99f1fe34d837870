"""`evaluate`: measure every method on a collection of scans."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from kiosk.cli import site
from kiosk.cli.options import Dpi
from kiosk.evaluation import experiments, results, scans
from kiosk.evaluation.methods import METHODS
from kiosk.recognition.placement import use_one_thread

commands = typer.Typer()

PIPE_WIDTH = 130  # columns; a terminal says how wide it is, and a pipe does not


@commands.command()
def evaluate(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", exists=True, file_okay=False, help="A subfolder of scans per person."),
    ],
    revisit: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="The same people at a later sitting."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Write an HTML report, the JSON and score files here."
        ),
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Measure only this method. May be repeated.")
    ] = None,
    dpi: Dpi = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Measure the papers' methods and the door's matcher on your scans. Needs no config."""
    names = [known.name for known in METHODS]
    if unknown := sorted(set(method or ()) - set(names)):
        site.fail(f"There is no method {unknown[0]}. Choose from {', '.join(names)}.", site.MISCONFIGURED)
    chosen = [known for known in METHODS if known.name in (method or names)]

    errors = Console(stderr=True)
    use_one_thread()
    try:
        with (
            site.reporting(),
            Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress,
        ):
            found = scans.find_scans(folder, revisit)
            if out:
                out.mkdir(parents=True, exist_ok=True)  # fail now, not after the work
            collection = scans.read_scans(progress.track(found, description="Normalizing"), dpi)
            task = progress.add_task("", total=len(chosen) + 1, completed=-1)
            evaluation = experiments.evaluate(
                collection,
                chosen,
                lambda step: progress.update(task, advance=1, description=f"Measuring {step}"),
            )
    except scans.UnfitData as error:
        site.fail(str(error), site.MISCONFIGURED)

    if as_json:
        typer.echo(results.as_json(evaluation))
    else:
        results.show(evaluation, Console(width=None if Console().is_terminal else PIPE_WIDTH))
    if out:
        from kiosk.evaluation import report  # only here, because Matplotlib is slow to import

        with site.reporting():
            errors.print(
                f"Report: {report.write(evaluation, out)}", markup=False, highlight=False, soft_wrap=True
            )
