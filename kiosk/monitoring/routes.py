"""`/healthz` and Prometheus' `/metrics`. Neither names a person, nor waits for a device or the store."""

from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from enrollment.log.catalogue import Kind, Outcome
from kiosk.door.door import Door
from kiosk.door.events import Event, Timing
from kiosk.door.health import Part

PREFIX = "hand_kiosk"
SCAN_BUCKETS = (0.1, 0.5, 1, 2, 3, 5, 8, 13, 20, 30, 60)  # seconds
MATCH_BUCKETS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 5)


class Metrics:
    def __init__(self, door: Door) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._attempts = self._counter("attempts", "Attempts to enter.", "outcome", list(Outcome))
        self._events = self._counter("events", "Other events of the door.", "kind", list(Kind))
        self._faults = self._counter("faults", "Times that a part went out of service.", "part", list(Part))
        histogram = partial(Histogram, namespace=PREFIX, registry=self.registry)
        self._seconds = {
            "scan": histogram("scan_seconds", "One pass of the scanner.", buckets=SCAN_BUCKETS),
            "match": histogram("match_seconds", "From a finished scan to its match.", buckets=MATCH_BUCKETS),
        }
        gauge = partial(Gauge, namespace=PREFIX, registry=self.registry)
        gauge("in_service", "1 while every part works.").set_function(lambda: door.health().ok)
        gauge("lockdown", "1 in a lockdown.").set_function(lambda: door.health().lockdown)
        gauge("has_copy", "1 while it could do without the database.").set_function(
            lambda: door.health().has_copy
        )
        gauge("offline", "1 while it does.").set_function(lambda: door.health().offline)
        gauge("warnings", "How many warnings stand.").set_function(lambda: len(door.health().warnings))
        up = gauge("part_up", "1 while this part works.", ["part"])
        for part in Part:
            up.labels(part).set_function(_works(door, part))
        door.listeners.append(self._count)

    def _counter(self, name: str, text: str, label: str, values: list[str]) -> Counter:
        counter = Counter(name, text, [label], namespace=PREFIX, registry=self.registry)
        for value in values:  # a series that appears only at 1 hides its first increase
            counter.labels(value)
        return counter

    def _count(self, news: Event | Timing) -> None:
        if isinstance(news, Timing):
            self._seconds[news.stage].observe(news.seconds)
            return
        (self._attempts if isinstance(news.kind, Outcome) else self._events).labels(news.kind).inc()
        if news.kind is Kind.FAULT:
            self._faults.labels(news.reason).inc()


def monitoring_routes(door: Door) -> APIRouter:
    router, metrics = APIRouter(), Metrics(door)

    @router.api_route("/healthz", methods=["GET", "HEAD"])
    async def healthz() -> Response:
        health = door.health()
        ok = health.ok and not door.stalled()
        report = {"ok": ok, "starting": health.starting, "faults": health.faults, "warnings": health.warnings}
        return JSONResponse(report, 200 if ok else 503)

    @router.get("/metrics")
    async def exposition() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router


def _works(door: Door, part: Part) -> Callable[[], float]:
    return lambda: part not in door.health().faults
