"""One tab's connection. Its requests and its engine's news are dealt with in turn."""

import asyncio
import contextlib
import json
import logging

from aiohttp import WSMsgType, web

from ...engine.errors import InputError, describe
from ...engine.records import sgf
from .library import Library
from .menu import Menu
from .tab_state import Desk
from .tab_view import desk_view
from .views import View
from .work import Choose, News, Thinker, WinRates

log = logging.getLogger(__name__)


class Tab:
    def __init__(self, socket: web.WebSocketResponse, desk: Desk, menu: Menu) -> None:
        self._socket, self._desk, self._rates = socket, desk, WinRates()
        self._inbox: asyncio.Queue[str | News] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()
        self._thinker = Thinker(menu.networks, self._rates, self._receive_news)

    @classmethod
    async def serve(cls, socket: web.WebSocketResponse, menu: Menu, library: Library) -> None:
        """Until the tab is closed, which stops its search."""
        tab = cls(socket, await asyncio.to_thread(Desk, menu, library), menu)
        clerk = asyncio.create_task(tab._work_through_inbox())
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT:
                    tab._inbox.put_nowait(message.data)
        finally:
            clerk.cancel()
            tab._thinker.close()

    def _receive_news(self, news: News) -> None:
        with contextlib.suppress(RuntimeError):  # the server has stopped
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, news)

    async def _work_through_inbox(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                item = await self._inbox.get()
                if isinstance(item, News) and item.work and item.work is not self._thinker.work:
                    continue
                if isinstance(item, News) and item.message:
                    await self._socket.send_json(item.message)
                    continue
                # In a thread, because a new board's rules have to be compiled.
                replies = await asyncio.to_thread(self._replies_to, item)
                self._thinker.take_on(self._desk.work())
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
        return [*replies, desk_view(self._desk, self._rates)]

    def _take_news(self, news: News) -> list[View]:
        if isinstance(news.work, Choose) and news.decision is not None:
            self._desk.match.take(news.work, news.decision)
        elif news.work:
            self._desk.give_up(news.work)
            raise InputError(news.failure)
        return []

    def _take_request(self, text: str) -> list[View]:
        try:
            request = json.loads(text)
        except ValueError as error:
            raise InputError(f"a request must be JSON: {error}") from error
        match request:
            case {"do": "download"}:
                record = self._desk.record()
                name = f"{record.game.name}-{record.game.size_text}.sgf"
                return [{"type": "download", "name": name, "text": sgf.dumps(record)}]
            case {"do": "restore", "saved": list(commands)}:
                for command in commands:
                    self._desk.obey(command)
            case {"do": "new"}:
                self._desk.obey(request)
                return [{"type": "started"}]
            case _:
                self._desk.obey(request)
        return []
