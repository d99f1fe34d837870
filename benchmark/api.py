"""How long each call to the API takes, over HTTP, as a membership system would make it."""

import itertools
from collections.abc import Iterator
from statistics import median
from typing import Any

from benchmark.results import Row, compared, timed
from benchmark.service import Running
from enrollment.log import events
from enrollment.people import tokens
from enrollment.people.actor import Actor, Role
from kiosk.web.api.app import PREFIX
from kiosk.web.api.call import LARGEST_PAGE

REPEATS = 15
LIMIT = 3
CALLS = (
    "GET /people/7",
    "GET /people?limit=25&after=3",
    "PUT /people/7",
    "PUT /people/{new}",
    "PUT /pins/7",
    "GET /events",
    "GET /events?after={halfway}",
    "GET /events?after={newest}",
    "GET /doors",
    "GET /alarms?limit=2",
    "GET /attendance?since=2000-01-01&limit=25",
)


class Program:
    def __init__(self, door: Running) -> None:
        store = door.place.store
        token = tokens.add(store, Actor("benchmark", Role.ADMIN), "benchmark", Role.STAFF)
        self._web, self._headers = door.web, {"Authorization": f"Bearer {token}"}
        self._newest = events.page(store, limit=1)[0].id
        self._numbers = itertools.count()

    def call(self, call: str) -> Any:
        """Each PUT of a person is a real change."""
        number = next(self._numbers)
        method, path = call.format(
            new=f"new-{number}", halfway=self._newest // 2, newest=self._newest
        ).split()
        body = None if method == "GET" else {"name": f"Member {number}"} if "people" in path else {}
        answer = self._web.request(method, PREFIX + path, json=body, headers=self._headers)
        return answer.raise_for_status().json()

    def fetch_everyone(self) -> None:
        after = ""
        while after is not None:
            after = self.call(f"GET /people?limit={LARGEST_PAGE}&after={after}")["next"]


def api_rows(small: Running, large: Running) -> Iterator[Row]:
    programs, rival = (Program(small), Program(large)), f"{small.place.people:,} people"
    few, many = (median(timed(program.fetch_everyone) for _ in range(3)) for program in programs)
    yield compared("Fetching everyone", many, rival, few, large.place.people / small.place.people)
    for call in CALLS:
        times = [[timed(program.call, call) for program in programs] for _ in range(REPEATS)]
        few, many = map(median, zip(*times, strict=True))
        yield compared(f"`{call}`", many, rival, few, LIMIT)
