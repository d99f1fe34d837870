"""One port, served by uvicorn on a thread of its own."""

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
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from kiosk.settings.values import Address
from kiosk.web.server import certificate
from kiosk.web.server.guard import Guard

RETRY_SECONDS = 2.0
STOP_SECONDS = 0.5  # for requests under way; after that they are cut off
MAX_CONNECTIONS = 100  # of one listener; a browser keeps six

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


class CappedSocket(socket.socket):
    """Hangs up on its oldest connection, so that a flood leaves descriptors for the relay and the store."""

    def __init__(self, bound: socket.socket) -> None:
        super().__init__(fileno=bound.detach())
        self._accepted: list[socket.socket] = []

    def accept(self) -> tuple[socket.socket, Any]:
        connection, peer = super().accept()
        self._accepted = [*(earlier for earlier in self._accepted if earlier.fileno() >= 0), connection]
        if len(self._accepted) > MAX_CONNECTIONS:
            with suppress(OSError):
                self._accepted.pop(0).shutdown(socket.SHUT_RDWR)
        return connection, peer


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
            backlog=MAX_CONNECTIONS,
        )
        config.load()
        config.ssl = context
        super().__init__(config)
        self._stop = stop
        try:
            family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
            bound = socket.create_server((address.host, address.port), family=family)
        except OSError as error:
            raise ListenError(
                f"Cannot listen on {address}: {os.strerror(error.errno or 0)}. Free it, or change [web]."
            ) from None
        self.socket = CappedSocket(bound)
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


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
