"""`identify`, `inspect`, `calibrate` and `weak-hands`: what the door makes of a hand, and why."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from enrollment.crypto.files import private_file
from enrollment.db.store import Store
from enrollment.people import people
from enrollment.text import printable
from kiosk.cli import site
from kiosk.cli.options import Dpi
from kiosk.cli.refitting import refit_unless_running
from kiosk.matching.identification import Ambiguous, Match
from kiosk.matching.threshold import Threshold
from kiosk.recognition.placement import Sample, examine, scan_file, use_one_thread
from kiosk.recognition.recognizer import Recognizer, too_loose
from kiosk.vision.picture import draw_stages, png
from kiosk.vision.retry import Retry
from kiosk.workflows.enrolment import weak_hands

commands = typer.Typer()

TASKS = {"identify": "Hand alone (a search of everyone)", "verify": "ID and hand (one person)"}


@commands.command()
def identify(context: typer.Context, files: list[Path], dpi: Dpi = None, as_json: site.Json = False) -> None:
    """Say whose hand each image shows. Applies no policy, opens nothing and logs nothing."""
    use_one_thread()
    with site.opened(context) as (settings, store):
        recognizer = Recognizer.load(store, settings.matching)
        for file in files:
            answer = _answer(store, recognizer, examine(scan_file(file, dpi)).reading)
            if as_json:
                typer.echo(json.dumps({"file": str(file), **answer}))
            else:
                verdict = answer["person"] or answer["reason"]
                score = "" if answer["score"] is None else f" (score {answer['score']:.3f})"
                typer.echo(printable(f"{file}: {answer['outcome'].replace('_', ' ')}: {verdict}{score}"))


@commands.command()
def inspect(
    file: Path,
    out: Annotated[Path | None, typer.Option(metavar="PNG", help="Default: NAME-stages.png, here.")] = None,
    dpi: Dpi = None,
) -> None:
    """Draw every stage of normalization for one image."""
    scan, out = scan_file(file, dpi), out or Path(f"{file.stem}-stages.png")
    if isinstance(scan, Retry):
        site.fail(f"{file}: {scan.message}")
    with site.reporting():
        if out.suffix.lower() != ".png" or not out.parent.is_dir() or (out.exists() and out.samefile(file)):
            site.fail("--out should name a .png file, in a folder that exists, other than the scan.", 2)
        with private_file(out) as picture:  # it shows a hand
            picture.write(png(draw_stages(scan.pixels, scan.dpi)))
    reading = examine(scan).reading
    verdict = reading.message if isinstance(reading, Retry) else f"A usable {reading.hand.side} hand."
    typer.echo(printable(f"Wrote {out}. {verdict}"))


@commands.command()
def calibrate(context: typer.Context, as_json: site.Json = False) -> None:
    """Show the thresholds in force, what decided them, and their error rates."""
    with site.opened(context) as (settings, store):
        refit_unless_running(context.obj, store)
        recognizer = Recognizer.load(store, settings.matching)
        unusable = sorted(people.get(store, key).id for key in recognizer.unusable)
    gallery, fitted = recognizer.gallery, len(recognizer.model.fitted_on)
    if as_json:
        for task, threshold in recognizer.thresholds.items():
            typer.echo(json.dumps({"task": task, **asdict(threshold)}))
    else:
        typer.echo(
            f"People: {len(gallery.owners)}, with {len(gallery)} scans; calibrated on {fitted} of them."
        )
        basis = "has a basis" if recognizer.model.basis else "has no basis yet"
        typer.echo(f"Matcher: {gallery.matcher}; ICA2 {basis}. A higher threshold is stricter.")
        for task, threshold in recognizer.thresholds.items():
            typer.echo()
            site.table([TASKS[task], ""], _explain(threshold, settings.matching.max_stranger_rate))
    if unusable:
        typer.echo(f"Stored scans cannot be read for: {', '.join(unusable)}. Enrol them anew.", err=True)
    if problem := too_loose(recognizer.thresholds):
        site.fail(problem, site.MISCONFIGURED)


@commands.command("weak-hands")
def list_weak_hands(context: typer.Context, as_json: site.Json = False) -> None:
    """List people whose recent scores run close to the threshold. `enroll --add` usually helps them."""
    with site.opened(context) as (settings, store):
        recognizer = Recognizer.load(store, settings.matching)
        found = weak_hands.close_calls(store, recognizer)
    if as_json:
        for it in found:
            typer.echo(json.dumps({"person": it.person.id, "score": it.mean, "attempts": it.attempts}))
        return
    if found:
        rows = ((it.person.id, it.person.name, f"{it.mean:.3f}", it.attempts) for it in found)
        site.table(("ID", "Name", "Mean score", "Attempts"), rows)
    typer.echo(f"People close to the threshold of {weak_hands.threshold(recognizer):.3f}: {len(found)}.")


def _answer(store: Store, recognizer: Recognizer, reading: Sample | Retry) -> dict[str, Any]:
    if isinstance(reading, Retry):
        return {"outcome": "retry", "person": None, "score": None, "reason": reading.message}
    found = recognizer.caught_up(store).recognize(reading.template)
    if isinstance(found, Match):
        owner = people.get(store, found.owner).id
        return {"outcome": "match", "person": owner, "score": found.score, "reason": ""}
    reason = f"Nobody reaches the threshold of {recognizer.thresholds['identify'].value:.3f}."
    if isinstance(found, Ambiguous):
        reason = f"It matches both {' and '.join(people.get(store, key).id for key in found.owners)}."
    return {"outcome": "no_match", "person": None, "score": found.score, "reason": reason}


def _explain(threshold: Threshold, allowed: float) -> list[tuple[str, str]]:
    unknown = "not known yet"
    eer, missed = threshold.eer_point, threshold.miss_rate
    return [
        ("  Threshold", f"{threshold.value:.3f}, set by {threshold.decided_by}"),
        ("  Stranger bound", f"{threshold.bound:.3f}, for max_stranger_rate = {allowed:g}"),
        ("  Equal-error point", unknown if eer is None else f"{eer:.3f}"),
        ("  Strangers let in", f"an estimated {threshold.stranger_rate:.2g} of their attempts"),
        (
            "  Members missed",
            unknown if missed is None else f"{missed:.1%} of enrolment scans; more on later days",
        ),
    ]
