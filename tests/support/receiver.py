"""A web server on loopback that stands in for a site's alert service."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.pings += 1
        self.answer(200)

    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        (self.server.alerts if status == 200 else self.server.turned_away).append(json.loads(body))
        self.server.answering.wait()
        self.answer(status)

    def answer(self, status):
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiving():
    """Set `status` to turn posts away, or clear `answering` to leave them hanging."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/secret"
        server.alerts, server.turned_away, server.pings, server.status = [], [], 0, 200
        server.answering = threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()
