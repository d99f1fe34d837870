"""The listeners: both faces on loopback, and the desk alone over TLS."""

from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter

from kiosk.door.door import Door
from kiosk.settings.values import Address
from kiosk.web.api.app import api
from kiosk.web.context import WebContext
from kiosk.web.server import apps
from kiosk.web.server.listener import Endpoint, Listener, Tls


class WebServer:
    """Serves from its own threads. A listener that cannot start is tried again, and never stops the door."""

    def __init__(self, door: Door, *local_routers: APIRouter) -> None:
        self._site = WebContext(door)
        calls = api(self._site)  # one for both listeners, so that a token has one limit
        self._local = Listener(apps.local(self._site, calls, local_routers))
        self._remote = Listener(apps.desk(self._site, calls))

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
        self._site.enrolment.close()


def _modified(file: Path) -> float:
    with suppress(OSError):
        return file.stat().st_mtime
    return 0.0
