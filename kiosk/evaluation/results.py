"""An evaluation for the terminal and as JSON."""

import json
from dataclasses import asdict
from importlib.metadata import version

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from enrollment.text import printable
from kiosk.evaluation.attempts import CONFIDENCE, Rate
from kiosk.evaluation.experiments import Evaluation
from kiosk.evaluation.tables import counted, interval, percent

MOST_FAILURES = 10  # listed in the terminal; the JSON and the report have them all
MOST_DETAILED_COLUMNS = 4  # with more, counts and intervals would not fit a terminal


def summary(evaluation: Evaluation) -> str:
    collection = evaluation.collection
    later = sum(scan.later for scan in collection.scans)
    return (
        f"{len(collection.by_person()):,} people, {len(collection.scans) - later:,} scans"
        + (f", and {later:,} from a later sitting. " if later else ". ")
        + f"{len(collection.failures):,} could not be used, and count as misses. "
        f"Ranges are {CONFIDENCE:.0%} confidence intervals."
    )


def failures(evaluation: Evaluation) -> dict[str, str]:
    collection = evaluation.collection
    return {printable(str(collection.scans[scan].file)): why for scan, why in collection.failures.items()}


def as_json(evaluation: Evaluation) -> str:
    collection = evaluation.collection
    document = {
        "version": version("hand-kiosk"),
        "people": len(collection.by_person()),
        "scans": len(collection.scans),
        "failures": failures(evaluation),
        "methods": {method.name: method.summary for method in evaluation.methods},
        "tables": {name: asdict(table) for name, table in evaluation.tables.items()},
    }
    return json.dumps(document, allow_nan=False)


def show(evaluation: Evaluation, console: Console) -> None:
    console.print(Text(summary(evaluation)))
    for file, reason in list(failures(evaluation).items())[:MOST_FAILURES]:
        console.print(Text(f"  {file}: {reason}"))
    for table in evaluation.tables.values():
        console.print(Text.assemble("\n", (table.title, "bold"), "\n", (table.explanation, "dim")))
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        grid.add_column(no_wrap=True)
        for column in table.columns:
            grid.add_column(column, justify="right", overflow="fold")
        detailed = len(table.columns) <= MOST_DETAILED_COLUMNS
        for name, row in table.rows.items():
            grid.add_row(name, *(_cell(row.get(column), detailed) for column in table.columns))
        console.print(grid)


def _cell(rate: Rate | None, detailed: bool) -> Text:
    if rate is None:
        return Text()
    detail = f" {counted(rate)} ({interval(rate)})".replace("  ", " ") if detailed else ""
    return Text.assemble(percent(rate.value), (detail, "dim"))
