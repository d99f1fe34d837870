"""The private socket through which commands reach a running daemon: one JSON object a line, each way."""

import fcntl
import os
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from enrollment.crypto.files import PRIVATE_MODE, inherit_owner
from kiosk.daemon.messages import AnyRequest, Failure, Request, T

ANSWER_SECONDS = 30.0  # the daemon may first have to wait for the database
MAX_REQUEST_BYTES = 100_000  # a request is one short line; an endless one must not fill the memory
STOP_SECONDS = 0.05
UNKNOWN = "The running hand-kiosk does not know this request. After an upgrade, restart it."

Responder = Callable[[AnyRequest], object]  # returns the request's own type of reply, or a `Failure`


class ControlError(OSError):
    """The daemon is there, and refused or did not answer."""


@dataclass(frozen=True)
class Connection:
    line: socket.socket
    replies: IO[bytes]

    def ask(self, request: Request[T]) -> T:
        try:
            self.line.sendall(to_json(request) + b"\n")
            reply = request.read_reply(self.replies.readline())
        except (OSError, ValidationError):
            raise ControlError("The running hand-kiosk did not answer. Try again, or restart it.") from None
        if isinstance(reply, Failure):
            raise ControlError(reply.error)
        return reply


@contextmanager
def connection(config: Path, seconds: float = ANSWER_SECONDS) -> Iterator[Connection | None]:
    """None if no daemon runs on this site."""
    with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as replies:
        line.settimeout(seconds)
        yield Connection(line, replies) if _connect(line, config) else None


def ask(config: Path, request: Request[T], seconds: float = ANSWER_SECONDS) -> T | None:
    """None if no daemon runs on this site."""
    with connection(config, seconds) as daemon:
        return daemon.ask(request) if daemon else None


def is_running(config: Path) -> bool:
    with connection(config) as daemon:
        return daemon is not None


@contextmanager
def sole_daemon(config: Path) -> Iterator[None]:
    """The kernel frees the lock however its holder ends."""
    file = config.resolve().with_suffix(".lock")
    with os.fdopen(os.open(file, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, PRIVATE_MODE)) as held:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ControlError(f"hand-kiosk is already running with {config}.") from None
        inherit_owner(file, file.parent)
        yield


@contextmanager
def serving(config: Path, session: Callable[[], AbstractContextManager[Responder]]) -> Iterator[None]:
    """Answer each connection within a session of its own. Only the sole daemon may call this."""
    requests: TypeAdapter[AnyRequest] = TypeAdapter(AnyRequest)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with session() as respond, suppress(ConnectionError):
                while line := self.rfile.readline(MAX_REQUEST_BYTES):
                    try:
                        request = requests.validate_json(line)
                    except ValidationError:
                        reply: object = Failure(error=UNKNOWN)
                    else:
                        reply = respond(request)
                    self.wfile.write(to_json(reply) + b"\n")

    with ExitStack() as stack:
        file = stack.enter_context(_socket_file(config))
        file.unlink(missing_ok=True)  # left by a daemon that was killed
        server = stack.enter_context(socketserver.ThreadingUnixStreamServer(str(file), Handler, False))
        server.daemon_threads, server.request_queue_size = True, socket.SOMAXCONN
        server.server_bind()
        stack.callback(file.unlink, missing_ok=True)
        file.chmod(PRIVATE_MODE)  # before anyone can connect
        inherit_owner(file, file.parent)
        server.server_activate()
        threading.Thread(
            target=server.serve_forever, args=[STOP_SECONDS], name="Control", daemon=True
        ).start()
        stack.callback(server.shutdown)
        yield


def _connect(line: socket.socket, config: Path) -> bool:
    try:
        with _socket_file(config) as file:
            line.connect(str(file))
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        return False
    except OSError as error:
        advice = "Run this as the user who owns the site."
        raise ControlError(f"Cannot reach the running hand-kiosk: {error.strerror}. {advice}") from None
    return True


@contextmanager
def _socket_file(config: Path) -> Iterator[Path]:
    """Beside the config file, but named through its folder's descriptor: a socket's path must be short."""
    file = config.resolve().with_suffix(".sock")
    folder = os.open(file.parent, os.O_PATH)
    try:
        yield Path(f"/proc/self/fd/{folder}", file.name)
    finally:
        os.close(folder)
