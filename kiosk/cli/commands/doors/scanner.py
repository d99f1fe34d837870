"""`scanner test` and `scanner guide`."""

import io
import sys
from pathlib import Path
from typing import Annotated

import PIL.Image
import typer

from drivers.errors import DeviceError
from enrollment.crypto.files import private_file
from enrollment.text import printable
from kiosk.cli import bench, site
from kiosk.recognition.placement import use_one_thread
from kiosk.vision.retry import Retry
from kiosk.workflows.scanner import guide, report
from kiosk.workflows.scanner.steps import Look, ScannerTest, Step

TERMINAL_PIXELS = (40, 56)  # a character shows two, one above the other

commands = typer.Typer()
scanner = typer.Typer(no_args_is_help=True, help="Test the scanner, and print a guide for hands.")
commands.add_typer(scanner, name="scanner")


@scanner.command()
def test(
    context: typer.Context,
    pictures: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Save each scan here. They show your hand."),
    ] = None,
) -> None:
    """Try the button, the empty glass and three placements, and say what to improve.

    The report goes to standard output, and has nothing of a hand in it. Exit 1 if people would not get in.
    """
    settings = site.load(context)
    use_one_thread()
    with site.reporting(), bench.scanner(context.obj, settings) as borrowed:
        if pictures:
            pictures.mkdir(parents=True, exist_ok=True)
        trial = ScannerTest(borrowed, site.actor())
        try:
            while trial.step is not Step.DONE:
                _take_step(trial, pictures)
        except DeviceError:
            _say("The scanner failed, so the test ends here.")
    typer.echo("\n".join(map(printable, report.as_text(trial).split("\n"))))
    if any(finding.fatal for finding in report.findings(trial)):
        raise typer.Exit(site.REFUSED)


@scanner.command("guide")
def write_guide(file: Annotated[Path, typer.Argument(metavar="FILE")] = Path("hand-guide.pdf")) -> None:
    """Write a true-size PDF that shows where to lay a hand for the shortest wait."""
    with site.reporting(), file.open("xb") as pdf:
        pdf.write(guide.as_pdf())
    typer.echo(f"Wrote {printable(str(file))}. Print it at actual size.")


def _take_step(trial: ScannerTest, pictures: Path | None) -> None:
    step = trial.step
    if step is Step.BUTTON or not trial.status.info.on_demand:
        _say(trial.instruction)
    else:
        _say(f"{trial.instruction} Then press Enter.")
        if sys.stdin:
            sys.stdin.readline()
    trial.advance()
    if step is not Step.BUTTON:
        looks = trial.empty if step is Step.EMPTY else trial.hands
        _show(looks[-1], pictures / f"{step}-{len(looks)}.png" if pictures else None)
        if step is Step.HAND and isinstance(retry := looks[-1].reading, Retry):
            _say(retry.message)


def _show(look: Look, file: Path | None) -> None:
    if not (picture := look.picture):
        return
    if file:
        with private_file(file) as saved:
            saved.write(picture)
    if sys.stderr.isatty():
        small = PIL.Image.open(io.BytesIO(picture))
        small.thumbnail(TERMINAL_PIXELS)
        for y in range(0, small.height - 1, 2):
            pairs = ((small.getpixel((x, y)), small.getpixel((x, y + 1))) for x in range(small.width))
            typer.echo("".join(typer.style("▀", upper, lower) for upper, lower in pairs), err=True)  # type: ignore[arg-type]


def _say(words: str) -> None:
    typer.echo(printable(words), err=True)
