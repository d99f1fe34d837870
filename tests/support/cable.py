"""The line between one door and the tests' PostgreSQL, which can be cut while others keep theirs."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

from sqlalchemy import make_url


class Cable(socketserver.ThreadingTCPServer):
    """Use it in a `with`, and give the door its `url`."""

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
