"""The engine's first move on the page, at its default level, through a tab's socket."""

import asyncio
import re

import aiohttp
import click

from ..shared.engines import ANY_LINE, Engine, Timing
from ..shared.peers import PLYZERO
from .trial import Row, Rows, Trial


async def first_move(address: str, game: str) -> None:
    async with aiohttp.ClientSession(address) as browser:
        for path in ("/", "/api/menu"):
            await (await browser.get(path)).read()
        async with browser.ws_connect("/api/tab") as tab:
            setup = {"game": game, "black": "engine", "white": "person"}
            await tab.send_json({"do": "new", "setup": setup})
            while not (news := await tab.receive_json()).get("turns"):
                if news["type"] == "error":
                    raise click.ClickException(news["text"])


def timings_of(game: str) -> tuple[Timing, Timing]:
    server = Engine([*PLYZERO, "web", "--game", game, "--port", 0, "--no-open"])
    try:
        (address,) = re.findall(r"http://[\d.:]+", server.read_through(ANY_LINE))
        asyncio.run(first_move(address, game))
        return server.since_launch(), server.timed(lambda: asyncio.run(first_move(address, game)))
    finally:
        server.close(patience=0)


def rows(trial: Trial) -> Rows:
    for game in trial.cases("hex", "go"):
        timings_of(game)  # compiles
        launch, again = timings_of(game)
        yield Row("The page", f"{game.title()}, from launch to the first move", launch, {})
        yield Row("The page", "The same in a second tab", again, {})
