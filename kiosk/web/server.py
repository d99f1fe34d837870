"""The listeners: both faces on loopback, and the desk alone over TLS."""

import asyncio
import ipaddress
import logging
import os
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import APIRouter
from starlette.types import ASGIApp

from kiosk.door.door import Door
from kiosk.settings import Address
from kiosk.web import apps, certificate
from kiosk.web.guard import Guard
from kiosk.web.site import Site

RETRY_SECONDS = 2.0
STOP_SECONDS = 0.5  # for requests under way; after that they are cut off
MAX_CONNECTIONS = 200  # of one listener, so that a flood leaves descriptors for the relay and the store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tls:
    certificate: Path
    key: Path
    changed: float  # so that a reload takes up a renewed certificate


@dataclass(frozen=True)
class Endpoint:
    address: Address
    tls: Tls | None = None


class WebServer:
    """Serves from its own threads. A listener that cannot start is tried again, and never stops the door."""

    def __init__(self, door: Door, *local_routers: APIRouter) -> None:
        self._site = Site(door)
        self._local = Listener(apps.local(self._site, local_routers))
        self._remote = Listener(apps.desk(self._site))

    @property
    def address(self) -> Address | None:
        return self._local.address

    @property
    def desk_address(self) -> Address | None:
        return self._remote.address

    @property
    def problems(self) -> list[str]:
        return [listener.problem for listener in (self._local, self._remote) if listener.problem]

    def start(self) -> None:
        """Listen where the door's settings now say. A listener whose settings are unchanged carries on."""
        web = self._site.door.settings.web
        self._local.move_to(Endpoint(web.listen))
        tls = Tls(web.certificate, web.key, _modified(web.certificate))
        self._remote.move_to(Endpoint(web.desk_listen, tls) if web.desk_listen else None)

    reload = start

    def stop(self) -> None:
        self._local.move_to(None)
        self._remote.move_to(None)


class Listener:
    def __init__(self, app: ASGIApp) -> None:
        self.address: Address | None = None
        self.problem: str | None = None
        self._app = app
        self._endpoint: Endpoint | None = None
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()

    def move_to(self, endpoint: Endpoint | None) -> None:
        if endpoint == self._endpoint:
            return
        self._stop.set()
        if self._thread:
            self._thread.join(2 * STOP_SECONDS)
        self._endpoint, self._thread, self._stop = endpoint, None, threading.Event()
        self.address = self.problem = None
        if endpoint:
            arguments = endpoint, self._open(endpoint, self._stop), self._stop
            self._thread = threading.Thread(target=self._run, args=arguments, name="web", daemon=True)
            self._thread.start()

    def _run(self, endpoint: Endpoint, server: "Server | None", stop: threading.Event) -> None:
        while not server:
            if stop.wait(RETRY_SECONDS):
                return
            server = self._open(endpoint, stop)
        with server.socket:
            asyncio.run(server.serve([server.socket]))

    def _open(self, endpoint: Endpoint, stop: threading.Event) -> "Server | None":
        try:
            server = Server(self._app, endpoint, stop)
        except ListenError as error:
            if self.problem != str(error):
                log.error("%s", error)
            self.problem = str(error)
            return None
        self.address, self.problem = Address(endpoint.address.host, server.socket.getsockname()[1]), None
        log.info("The desk is at %s://%s/desk/", "https" if endpoint.tls else "http", self.address)
        return server


class ListenError(Exception):
    pass


class Server(uvicorn.Server):
    """A bound socket and what to serve on it."""

    def __init__(self, app: ASGIApp, endpoint: Endpoint, stop: threading.Event) -> None:
        address, tls = endpoint.address, endpoint.tls
        context, names = _load(tls) if tls else (None, None)
        config = uvicorn.Config(
            Guard(app, partial(certificate.covers, names) if names else _is_loopback),
            interface="asgi3",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,  # addresses hold names and IDs
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
        )
        config.load()
        config.ssl = context
        super().__init__(config)
        self._stop = stop
        try:
            family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
            self.socket = socket.create_server((address.host, address.port), family=family)
        except OSError as error:
            raise ListenError(
                f"Cannot listen on {address}: {os.strerror(error.errno or 0)}. Free it, or change [web]."
            ) from None
        # Accepted sockets inherit this. Without it, each answer's body waits 40 ms behind its headers.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._stop.is_set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """An event stream never ends by itself, so hang up on whoever does not leave."""
        closing = asyncio.create_task(super().shutdown(sockets))
        await asyncio.wait([closing], timeout=STOP_SECONDS)
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await closing


def _load(tls: Tls) -> tuple[ssl.SSLContext, frozenset[str]]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(tls.certificate, tls.key, password="")  # never ask for one at a terminal
        return context, certificate.names_in(tls.certificate)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise ListenError(
            f"The desk cannot use {tls.certificate} and {tls.key}: {cause}. Run `hand-kiosk certificate`."
        ) from None


def _modified(file: Path) -> float:
    with suppress(OSError):
        return file.stat().st_mtime
    return 0.0


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
