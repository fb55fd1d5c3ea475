import asyncio
import contextlib
import queue
import shutil
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from support import tiny_model
from support.page import settled

from plyzero.engine.games import Hex
from plyzero.engine.position import Move
from plyzero.engine.records.formats import write_records
from plyzero.engine.records.record import GameRecord
from plyzero.protocol.web.library import Library
from plyzero.protocol.web.menu import Menu
from plyzero.protocol.web.networks import Networks
from plyzero.protocol.web.server import Site
from plyzero.selfplay.loop.folder import RunFolder

BOARD = Hex(7, 7)
PATIENCE_MILLISECONDS = 120_000
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def searched_game():
    """Black plays d4 with 70% of the search, and White c5 with 25% against 75% for e3."""
    policies, values = np.zeros((2, 49), np.float16), np.full((2, 49), np.nan, np.float16)
    policies[0, [24, 18]], values[0, [24, 18]] = (0.7, 0.3), (0.5, 0.0)
    policies[1, [30, 18]], values[1, [30, 18]] = (0.25, 0.75), (-0.75, -0.5)
    return GameRecord(BOARD, (Move(0, 24), Move(1, 30)), 1.0, "resignation", policies, values)


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """A run's folder and a match file, beside a file that the server is not told of."""
    folder = tmp_path_factory.mktemp("shelf")
    run = RunFolder(folder / "run")
    run.path.mkdir()
    run.create()
    tiny_model().save(run.checkpoint(3))
    write_records(run.replay_games(3, BOARD), [searched_game()])
    won = {"best_round": 3, "matches": [{"opponent": 0, "points": 40, "games": 60}]}
    for number, (loss, gate) in enumerate([(3.5, {}), (3.0, {}), (2.25, won)], 1):
        totals = {"round": number, "core_seconds": 60 * number, "games": 40 * number}
        run.append_metrics(totals | {"board": "7x7", "policy_loss": loss} | gate)

    games = np.empty(2, object)
    games[:] = [
        np.array([0, 8, 1, 9, 2, 10, 3, 11, 4]),
        np.array([63, 0, 62, 8, 61, 16, 7, 24, 6, 32]),
    ]
    np.save(folder / "19v20.npy", games, allow_pickle=True)
    (folder / "private.sgf").write_text("(;GM[11]SZ[7];B[a1])")
    return folder


@pytest.fixture(scope="module")
def library(shelf):
    return Library([shelf / "run", shelf / "19v20.npy"])


@pytest.fixture(scope="module")
def menu(library):
    return Menu(BOARD.name, BOARD.size_text, 1, Networks(library, BOARD, None))


class Server:
    """In this process, on a free port that it keeps when it is started again."""

    def __init__(self, menu, library):
        self._parts, self._port, self._thread = (menu, library), 0, None

    def start(self):
        started = queue.Queue()

        async def serve():
            running = asyncio.get_running_loop(), asyncio.current_task()
            site, ports = Site(*self._parts, "127.0.0.1"), range(self._port, self._port + 1)
            with contextlib.suppress(asyncio.CancelledError):
                await site.serve(ports, lambda address: started.put((address, *running)))

        self._thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
        self._thread.start()
        self.address, self._loop, self._task = started.get(timeout=300)
        self._port = urlsplit(self.address).port

    def stop(self):
        self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join(300)

    @contextlib.contextmanager
    def down(self, page):
        self.stop()
        try:
            expect(page.locator("#offline")).to_be_visible()
            yield
        finally:
            self.start()
        expect(page.locator("#offline")).to_be_hidden()
        settled(page)


@pytest.fixture(scope="module")
def server(menu, library):
    (server := Server(menu, library)).start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def address(server):
    return server.address


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("needs chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_FLAGS)


@pytest.fixture
def open_page(browser, address):
    """Opens tabs. A script's error, or a request to anywhere else, fails the test."""
    faults, contexts = [], {}

    def open_page(**device):
        if (key := str(device)) not in contexts:
            contexts[key] = browser.new_context(reduced_motion="reduce", **device)
        page = contexts[key].new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: address in sent.url or faults.append(sent.url))
        page.goto(address)
        expect(page.locator("#status")).to_have_text("Your move")
        return page

    yield open_page
    for context in contexts.values():
        context.close()
    assert not faults


@pytest.fixture
def page(open_page):
    return open_page()
