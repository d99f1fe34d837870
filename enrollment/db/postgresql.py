"""What is particular to PostgreSQL: no wait on the server, or on another door, is endless."""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Engine, create_engine, event

CONNECT_SECONDS = 3
LOCK_WAIT_SECONDS = 5
ANSWER_SECONDS = 8.0  # longer than a lock wait, which has the better message

Answer = TypeVar("Answer")


class ImpatientConnection(psycopg.Connection[Any]):
    """Gives up on a frozen server. TCP's own timeouts do not: its kernel still acknowledges every packet."""

    def wait(self, gen: PQGen[Answer], *args: Any, **kwargs: Any) -> Answer:
        return super().wait(self._until_silent(gen), *args, **kwargs)

    def _until_silent(self, exchange: PQGen[Answer]) -> PQGen[Answer]:
        heard = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > ANSWER_SECONDS:
                    self.close()
                    raise psycopg.OperationalError("the server does not answer")
                wanted = exchange.send(ready)
        except StopIteration as finished:
            answer: Answer = finished.value
            return answer


def engine(url: URL) -> Engine:
    made = create_engine(
        url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, max_overflow=-1, hide_parameters=True
    )

    @event.listens_for(made, "do_connect")
    def connect(_dialect: Any, _record: Any, _arguments: Any, parameters: dict[str, Any]) -> Any:
        defaults: dict[str, Any] = {"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8"}
        connection = ImpatientConnection.connect(**defaults | parameters)
        connection.execute(f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'")
        connection.commit()
        return connection

    return made
