"""One tab's connection. Its requests and its engine's news are dealt with in turn."""

import asyncio
import base64
import contextlib
import json
import logging
from typing import Any

from aiohttp import WSMsgType, web

from ...engine.errors import InputError, describe
from .library import Library
from .match import Match
from .menu import Menu, Setup
from .saving import file_of
from .tab_state import TabState
from .tab_view import tab_view
from .views import View
from .win_rates import WinRates
from .work import Choose, News, Worker

log = logging.getLogger(__name__)


class Tab:
    def __init__(self, socket: web.WebSocketResponse, state: TabState, menu: Menu) -> None:
        self._socket, self._state, self._rates = socket, state, WinRates()
        self._menu = menu
        self._serial: object = None  # of the page's last request, which so knows what has arrived
        self._inbox: asyncio.Queue[str | News] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()
        self._worker = Worker(menu.networks, self._rates, self._receive_news)

    @classmethod
    async def serve(cls, socket: web.WebSocketResponse, menu: Menu, library: Library) -> None:
        """Until the tab is closed, which stops its search."""
        tab = cls(socket, await asyncio.to_thread(TabState, menu, library), menu)
        clerk = asyncio.create_task(tab._work_through_inbox())
        clerk.add_done_callback(_report_failure)
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT:
                    tab._inbox.put_nowait(message.data)
        finally:
            clerk.cancel()
            tab._worker.close()

    def _receive_news(self, news: News) -> None:
        with contextlib.suppress(RuntimeError):  # the server has stopped
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, news)

    async def _work_through_inbox(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                item = await self._inbox.get()
                if isinstance(item, News) and item.work and item.work is not self._worker.work:
                    continue
                if isinstance(item, News) and item.message:
                    await self._socket.send_json(item.message)
                    continue
                # In a thread, because a new board's rules have to be compiled.
                replies = await asyncio.to_thread(self._replies_to, item)
                self._worker.take_on(self._state.work())
                for reply in replies:
                    await self._socket.send_json(reply)

    def _replies_to(self, item: str | News) -> list[View]:
        replies: list[View] = []
        try:
            replies += self._take_news(item) if isinstance(item, News) else self._take_request(item)
        except (InputError, OSError) as error:
            replies.append({"type": "error", "text": describe(error)})
        except Exception as error:
            log.exception("a request failed")
            replies.append({"type": "error", "text": f"the server failed: {error!r}"})
        return [*replies, tab_view(self._state, self._rates) | {"serial": self._serial}]

    def _take_news(self, news: News) -> list[View]:
        if isinstance(news.work, Choose) and news.decision is not None:
            self._state.match.take(news.work, news.decision, news.seconds)
            self._state.match.keep_time(is_watched=True)
        elif news.work:
            self._state.give_up(news.work)
            raise InputError(news.failure)
        return []

    def _take_request(self, text: str) -> list[View]:
        try:
            request = json.loads(text)
        except ValueError as error:
            raise InputError(f"a request must be JSON: {error}") from error
        self._serial = request.get("serial") if isinstance(request, dict) else None
        match request:
            case {"do": "download"}:
                name, content = file_of(self._state.study)
                self._state.study.is_edited = False
                encoded = base64.b64encode(content).decode()
                return [{"type": "download", "name": name, "base64": encoded}]
            case {"do": "restore", "saved": list(commands)}:
                return [reply for command in commands for reply in self._replayed(command)]
            case {"do": "load", "setup": dict(choices)}:
                return [{"type": "loaded", "setup": choices, "error": self._load(choices)}]
            case _:
                return self._state.obey(request)

    def _replayed(self, command: object) -> list[View]:
        """One game that cannot be restored must not cost the others."""
        try:
            return self._state.obey(command)
        except (InputError, OSError) as error:
            return [{"type": "error", "text": describe(error)}]

    def _load(self, choices: dict[str, Any]) -> str:
        """The slow part of starting a game, which changes nothing. Gives the cause of a refusal."""
        try:
            Match(self._menu, Setup().updated(choices))
        except (InputError, OSError) as error:
            return describe(error)
        return ""


def _report_failure(clerk: asyncio.Task[None]) -> None:
    if not clerk.cancelled() and (error := clerk.exception()):
        log.error("a tab has stopped answering", exc_info=error)
