"""The HTTP server: the page's files, the library's lists, uploads, and a socket for each tab."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler

from ...engine.errors import InputError, describe
from ...engine.support.declarations import Declaration
from ...engine.version import VERSION
from .curves import run_view
from .guard import add_headers, guard
from .library import Library, version_of
from .menu import Menu
from .tab import Tab
from .views import game_view

STATIC_FOLDER = Path(__file__).parent / "static"
# Spelled out, because some systems' own tables call a script plain text.
CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
UPLOAD_MEGABYTES = 20
LONGEST_REQUEST = 3 * UPLOAD_MEGABYTES * 2**20  # a tab sends back its three games after a reload
GAME_INDEX = Declaration(0, "", 0, 1e9)
HEARTBEAT_SECONDS = 60  # finds a tab that went without a word


class Site:
    def __init__(self, menu: Menu, library: Library, host: str) -> None:
        self._menu, self._library, self._host = menu, library, host
        self._sockets: set[web.WebSocketResponse] = set()

    async def serve(self, ports: range, announce: Callable[[str], None]) -> None:
        """On the first of these ports that is free, until it is cancelled."""
        runner = web.AppRunner(self._application(), access_log=None, shutdown_timeout=2)
        await runner.setup()
        try:
            await self._listen(runner, ports)
            host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self._host, self._host)
            announce(f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/")
            await asyncio.Event().wait()
        finally:
            await runner.cleanup()

    async def _listen(self, runner: web.AppRunner, ports: range) -> None:
        for port in ports:
            try:
                return await web.TCPSite(runner, self._host, port).start()
            except OSError as error:
                if port == ports[-1]:
                    cause = describe(error).rpartition(": ")[2]
                    raise InputError(f"cannot listen on {self._host}:{port}: {cause}") from error

    def _application(self) -> web.Application:
        application = web.Application(
            middlewares=[guard(self._host), _allow_leaving],
            client_max_size=UPLOAD_MEGABYTES * 2**20,
        )
        application.on_response_prepare.append(add_headers)
        application.on_shutdown.append(self._close_sockets)
        application.add_routes(
            [
                web.get("/", self._static),
                web.get("/static/{name}", self._static),
                web.get("/api/menu", self._get_menu),
                web.get("/api/games", self._get_games),
                web.get("/api/run", self._get_run),
                web.post("/api/upload", self._upload),
                web.get("/api/tab", self._open_tab),
            ]
        )
        return application

    async def _static(self, request: web.Request) -> web.StreamResponse:
        files = {path.name: path for path in STATIC_FOLDER.iterdir()}
        path = files.get(request.match_info.get("name", "index.html"))
        if path is None or path.suffix not in CONTENT_TYPES:
            raise web.HTTPNotFound
        return web.FileResponse(path, headers={"Content-Type": CONTENT_TYPES[path.suffix]})

    async def _get_menu(self, _: web.Request) -> web.Response:
        def menu() -> dict[str, Any]:
            self._library.refresh()
            entries = self._library.entries.items()
            return {
                "version": VERSION,
                "uploadMegabytes": UPLOAD_MEGABYTES,
                "games": self._menu.games(),
                "levels": self._menu.levels(),
                "files": [
                    {"name": name, "kind": entry.kind, "version": version_of(entry)}
                    for name, entry in entries
                    if entry.kind != "weights"
                ],
            }

        return await _answer(menu)

    async def _get_games(self, request: web.Request) -> web.Response:
        name = request.query.get("file", "")

        def games() -> dict[str, Any]:
            start = GAME_INDEX.convert("start", request.query.get("start", 0))
            part, is_complete = self._library.collection(name).part(start)
            return {"games": list(map(game_view, part)), "isComplete": is_complete}

        return await _answer(games)

    async def _get_run(self, request: web.Request) -> web.Response:
        name = request.query.get("file", "")
        return await _answer(lambda: run_view(self._library.paths(name, "run")[0]))

    async def _upload(self, request: web.Request) -> web.Response:
        name = request.query.get("name", "")[:200]
        try:
            content = await request.read()
        except web.HTTPRequestEntityTooLarge as refusal:
            text = f"{name} is larger than {UPLOAD_MEGABYTES} MB; name it on the command line"
            return web.json_response({"error": text}, status=refusal.status)
        return await _answer(lambda: {"file": self._library.upload(name, content)})

    async def _open_tab(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(heartbeat=HEARTBEAT_SECONDS, max_msg_size=LONGEST_REQUEST)
        await socket.prepare(request)
        self._sockets.add(socket)
        try:
            await Tab.serve(socket, self._menu, self._library)
        finally:
            self._sockets.discard(socket)
        return socket

    async def _close_sockets(self, _: web.Application) -> None:
        closing = [socket.close(code=WSCloseCode.GOING_AWAY) for socket in self._sockets]
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*closing), 1)


@web.middleware
async def _allow_leaving(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A tab may be closed in the middle of any request."""
    try:
        return await handler(request)
    except ConnectionError:
        return web.Response(status=400)


async def _answer(compute: Callable[[], Any]) -> web.Response:
    try:
        return web.json_response(await asyncio.to_thread(compute))
    except (InputError, OSError) as error:
        return web.json_response({"error": describe(error)}, status=400)
