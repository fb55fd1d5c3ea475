"""Keeps other sites out: a browser will send their requests to this machine's ports too."""

import ipaddress
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def is_own_host(header: str, listening_on: str) -> bool:
    """Any port passes, for the sake of tunnels. Only a name can be pointed here by a stranger."""
    try:
        host = urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return False
    bound = _address(listening_on)
    if bound and bound.is_unspecified and _address(host):
        return True
    return "@" not in header and (is_loopback(host) or host == listening_on.lower())


def guard(listening_on: str) -> Middleware:
    @web.middleware
    async def refuse_strangers(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not is_own_host(host, listening_on):
            raise web.HTTPForbidden(text="refused: the Host header does not name this server")
        if request.headers.get("Origin") not in (None, f"http://{host}"):
            raise web.HTTPForbidden(text="refused: the Origin header names another site")
        return await handler(request)

    return refuse_strangers


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
