"""What every request must pass before any page sees it, and the headers that every answer carries."""

from collections.abc import Callable
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from enrollment.roster import spreadsheet
from kiosk.web import pages
from kiosk.web.api import app as api

MAX_FORM_BYTES = 200_000  # far above any form of ours, and too little to fill the memory
UPLOAD_LIMITS = {"/desk/import": spreadsheet.MAX_BYTES + MAX_FORM_BYTES}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; frame-src 'self'; frame-ancestors 'self'; "
    "form-action 'self'; base-uri 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under "no-referrer", browsers would blank the Origin of our own forms
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    is_our_name: Callable[[str], bool]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._refusal(scope) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        for_api = api.is_call(scope["path"])
        problem = api.problem if for_api else pages.problem
        if not self.is_our_name(_without_port(host).lower()):  # or a site could point its own name at us
            return problem(
                421,
                "Use the kiosk's own address: localhost or, from another machine, a name in its certificate.",
            )
        from_program = for_api and "origin" not in headers  # no browser adds a token by itself
        if not from_program and _is_foreign(scope["method"], headers, f"{scope['scheme']}://{host}"):
            return problem(403, "This request came from another website, so nothing was done.")
        if "transfer-encoding" in headers:
            return problem(411, "A request must state its length.")
        if int(headers.get("content-length", 0)) > (
            limit := UPLOAD_LIMITS.get(scope["path"], MAX_FORM_BYTES)
        ):
            return problem(413, f"That is more than {limit / 1e6:.2g} MB, so nothing was done.")
        return None


def _is_foreign(method: str, headers: Headers, own_origin: str) -> bool:
    """Another site, even one on another port of this machine, may link to a page and nothing more."""
    if method not in ("GET", "HEAD"):
        return headers.get("origin") != own_origin
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    embedded = from_elsewhere and headers.get("sec-fetch-dest") != "document"
    return embedded or headers.get("origin", own_origin) != own_origin


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdigit() else host).strip("[]")
