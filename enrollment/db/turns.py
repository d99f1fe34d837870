"""Long work in short turns, so that a door never waits long for the write lock."""

from collections.abc import Collection, Iterable, Iterator
from time import monotonic, sleep
from typing import Any, TypeVar

BATCH = 500  # rows a query: a few megabytes, and well within what one statement may name
TURN_SECONDS = 0.25
# SQLite keeps no queue. Whoever waits for its lock tries again every 0.1 s, so a pause must be longer.
PAUSE_SECONDS = 0.15

T = TypeVar("T")


def in_turns(items: Iterable[T]) -> Iterator[T]:
    """For a loop that writes one transaction for each item."""
    began = monotonic()
    for item in items:
        if monotonic() - began > TURN_SECONDS:
            sleep(PAUSE_SECONDS)
            began = monotonic()
        yield item


def batches(items: Collection[Any]) -> list[list[Any]]:
    ordered = sorted(items)
    return [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
