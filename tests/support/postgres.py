"""A real PostgreSQL server of our own, on loopback. Import the `postgres` fixture to use it."""

import os
import secrets
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from sqlalchemy import make_url

# Debian keeps the server's programs off the PATH.
INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
OWNER = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        self.password = secrets.token_hex(8)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (folder / "password").write_text(self.password)
        if OWNER:
            shutil.chown(folder, OWNER)
            shutil.chown(folder / "password", OWNER)
        self._run("initdb", "--no-sync", "-U", "kiosk", "-E", "UTF8", "-A", "password", "--pwfile=password")

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self):
        """The URL of an empty schema, which is far quicker to make and to delete than a whole database."""
        import psycopg

        name = f"site_{secrets.token_hex(4)}"
        url = f"postgresql://kiosk:{self.password}@127.0.0.1:{self.port}/postgres"
        with psycopg.connect(url) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{url}?options=-csearch_path%3D{name}"

    def _run(self, program, *arguments):
        command = [Path(INITDB).resolve().with_name(program), "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=OWNER, check=True, stdout=subprocess.DEVNULL)


class Cable(socketserver.ThreadingTCPServer):
    """One door's line to the server, which can be cut. Use it in a `with`, and give the door its `url`."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), None)
        address = make_url(url)
        self.url = address.set(port=self.server_address[1]).render_as_string(hide_password=False)
        self._server = address.host, address.port
        self._whole = threading.Event()
        self._whole.set()
        self._refusing = False
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextmanager
    def cut(self, silently=False):
        """A real cut is silent, and each side waits. Otherwise connections break, as to a stopped server."""
        self._refusing = not silently
        if silently:
            self._whole.clear()
        try:
            yield
        finally:
            self._refusing = False
            self._whole.set()

    def finish_request(self, door, _):
        with suppress(OSError), socket.create_connection(self._server) as server:
            threading.Thread(target=self._carry, args=[server, door], daemon=True).start()
            self._carry(door, server)

    def _carry(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(65536)) and self._whole.wait() and not self._refusing:
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason="needs the postgresql extra")
    if not INITDB:
        pytest.skip("needs a PostgreSQL server: apt-get install postgresql")
    # Not under pytest's own folder, which the postgres user may not enter.
    with tempfile.TemporaryDirectory(prefix="kiosk-pg-") as folder:
        server = Postgres(Path(folder))
        server.start()
        yield server
        server.stop()
