"""An evaluation as files: one self-contained page, the JSON, and every method's scores."""

import base64
import io
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from enrollment.crypto.files import private_file
from kiosk.evaluation import figures, results, tables
from kiosk.evaluation.attempts import Attempts
from kiosk.evaluation.experiments import Evaluation

FIGURE_DPI = 130


def write(evaluation: Evaluation, folder: Path) -> Path:
    """Returns the page. It shows basis hands made from the scans, so only its owner may read it."""
    (folder / "scores").mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(results.as_json(evaluation) + "\n")
    for suffix, by_method in (("", evaluation.attempts), ("-later", evaluation.later)):
        for name, attempts in by_method.items():
            _write_scores(attempts, folder / "scores", name + suffix)
    page = folder / "report.html"
    with private_file(page) as file:
        file.write(_page(evaluation).encode())
    return page


def _write_scores(attempts: Attempts, folder: Path, name: str) -> None:
    """One a line, as pyeer reads them. A failure gets a score below all the others."""
    scores = np.concatenate([attempts.genuine, attempts.impostor])
    floor = scores[np.isfinite(scores)].min(initial=0) - 1
    np.savetxt(folder / f"{name}.genuine.txt", np.maximum(attempts.genuine, floor), "%.9g")
    np.savetxt(folder / f"{name}.impostor.txt", attempts.impostor, "%.9g")


def _page(evaluation: Evaluation) -> str:
    drawn = [method for method in evaluation.methods if not method.variant] or evaluation.methods
    attempts = {method.name: evaluation.attempts[method.name] for method in drawn}
    pictures = {
        "curves": figures.curves(attempts),
        "histograms": figures.histograms(attempts, evaluation.later),
        "basis": figures.basis_hands(evaluation.hands, len(evaluation.collection.by_person())),
        "modes": figures.contour_modes(evaluation.hands),
    }
    environment = Environment(loader=PackageLoader(__package__, ""), autoescape=True)
    environment.filters |= {"percent": tables.percent, "interval": tables.interval, "counted": tables.counted}
    return environment.get_template("report.html").render(
        evaluation=evaluation,
        summary=results.summary(evaluation),
        failures=results.failures(evaluation),
        pictures={name: _embedded(figure) for name, figure in pictures.items()},
        reach=figures.MODE_REACH,
    )


def _embedded(figure: Figure) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=FIGURE_DPI)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
