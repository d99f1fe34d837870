"""Timing, and the one table that the benchmark prints."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    against: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {None: "", True: ": met", False: ": **missed**"}[self.met]
        return f"| {self.what} | {self.measured} | {self.against} | {self.ratio} | {self.target}{verdict} |"


HEADER = "| Measure | Result | Against | Ratio | Target |\n|---|---|---|---|---|"


def compared(what: str, seconds: float, rival: str, rival_seconds: float, limit: float | None = None) -> Row:
    ratio = seconds / rival_seconds
    target, met = ("", None) if limit is None else (f"at most {limit:g}", ratio <= limit)
    return Row(
        what,
        duration(seconds),
        f"{rival}: {duration(rival_seconds)}",
        f"{ratio:.{2 if ratio > 0.1 else 3}f}",
        target,
        met,
    )


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.5 else f"{1000 * seconds:.1f} ms"


def timed(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def progress(words: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {words}", file=sys.stderr, flush=True)
