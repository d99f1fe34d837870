"""Templates of generated people. Ten thousand take minutes to make, so they are kept between runs."""

import hashlib
import multiprocessing
from collections.abc import Iterator
from pathlib import Path

from benchmark.results import progress
from kiosk.demo.hands import sample
from kiosk.matching.template import PIPELINE_VERSION, RECORD
from kiosk.recognition.placement import use_one_thread
from kiosk.workflows.enrolment.enrolling import PLACEMENTS

BATCH = 50  # people to a file


def templates(cache: Path, people: int) -> Iterator[list[bytes]]:
    """Those of person 0, of person 1, and so on."""
    # While the pipeline is being worked on, its templates change and its version does not.
    fingerprint = hashlib.sha256(_made(range(3))).hexdigest()[:8]
    folder = cache / f"templates-{PIPELINE_VERSION}-{fingerprint}"
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / str(first) for first in range(0, people, BATCH)]
    if missing := [file for file in files if not file.exists()]:
        progress(f"Generating {len(missing) * BATCH:,} people into {folder}")
        with multiprocessing.get_context("spawn").Pool(initializer=use_one_thread) as pool:
            pool.map(_generate, missing, chunksize=1)
    for file in files:
        with file.open("rb") as batch:
            for _ in range(min(BATCH, people - int(file.name))):
                yield [batch.read(RECORD.itemsize) for _ in range(PLACEMENTS)]


def _generate(file: Path) -> None:
    unfinished = file.with_suffix(".part")
    unfinished.write_bytes(_made(range(int(file.name), int(file.name) + BATCH)))
    unfinished.rename(file)


def _made(people: range) -> bytes:
    samples = (sample(person, placement) for person in people for placement in range(PLACEMENTS))
    return b"".join(one.template.to_bytes() for one in samples)
