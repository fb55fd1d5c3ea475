"""Running programs, ours and the peers', timed as their clients see them. Linux only."""

import json
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from plyzero.engine.games import Game
from plyzero.engine.position import Position
from plyzero.protocol.clients import gomocup, uci
from plyzero.protocol.clients.gtp import GtpProcess
from plyzero.protocol.clients.process import line_starting

from .peers import PLYZERO
from .timing import cpu_seconds_of

PATIENCE_SECONDS = 3600
ANY_LINE = line_starting("")
NODES = re.compile(r" nodes (\d+)|(\d+) simulations")
KATAGO_KEYS = {
    "logToStderr": "false",
    "logAllGTPCommunication": "false",
    "logSearchInfo": "false",
    "rules": "chinese-kgs",
    "allowResignation": "false",
    "resignThreshold": -1,
    "ponderingEnabled": "false",
    "lagBuffer": 0,
    "numSearchThreads": 1,
    "numEigenThreadsPerModel": 1,
}

Query = dict[str, Any]


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float  # the program's own
    nodes: int = 0


def _nodes_in(said: object) -> int:
    """The last count. A proof ends a search before its limit."""
    counts = NODES.findall(said) if isinstance(said, str) else []
    return int("".join(counts[-1])) if counts else 0


class Engine(GtpProcess):
    """As it is, it speaks GTP."""

    farewell = "quit"

    def __init__(self, command: Sequence[object]) -> None:
        self._launched = time.perf_counter()
        super().__init__(list(map(str, command)), PATIENCE_SECONDS, self.farewell)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def since_launch(self) -> Timing:
        return Timing(time.perf_counter() - self._launched, cpu_seconds_of(self._process.pid))

    def megabytes(self, peak: bool = False) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return round(1024 * int(status.split("VmHWM:" if peak else "VmRSS:")[1].split()[0]) / 1e6)

    def timed(self, work: Callable[[], object], nodes: int = 0) -> Timing:
        """The nodes are those that the program reports, if it does."""
        before, said, after = self.since_launch(), work(), self.since_launch()
        nodes = _nodes_in(said) or nodes
        return Timing(after.seconds - before.seconds, after.cpu_seconds - before.cpu_seconds, nodes)

    def move(self, position: Position, nodes: int) -> Timing:
        """A new game with all these moves, and then a search from an empty tree and cache."""
        self.send(f"boardsize {position.game.width}")
        for setting in ("max_time 0", "early_stop 0", "resign_below 0", "reuse_subtree 0"):
            self.offer(f"param {setting}")
        if self.offer(f"kata-set-param maxVisits {nodes}") is None:
            self.send(f"param_mohex max_games {nodes}")
        self.offer("clear_cache")
        lines = [*plays_of(position), f"genmove {position.gtp_colour[0]}"]
        timing = self.timed(partial(self.send_all, lines))
        return timing._replace(nodes=_nodes_in(self.offer("mohex-search-statistics")) or nodes)


class UciEngine(Engine):
    word = "uci"

    def __init__(self, command: Sequence[object]) -> None:
        super().__init__(command)
        self.ask(self.word, until=uci.GREETED)

    def move(self, position: Position, nodes: int) -> Timing:
        self.ask(f"{self.word}newgame", "isready", until=uci.READY)
        lines = (f"position startpos moves {' '.join(words_of(position))}", f"go nodes {nodes}")
        return self.timed(partial(self.ask, *lines, until=uci.BEST_MOVE), nodes)


class UsiEngine(UciEngine):
    word = "usi"


class GomocupEngine(Engine):
    farewell = "END"

    def move(self, position: Position, nodes: int) -> Timing:
        width, mover = position.game.width, position.to_play
        self.write("ABOUT")
        while not self.speaks_within(1):  # Rapfi drops what comes just after its move
            self.write("ABOUT")
        self.ask(f"INFO max_node {nodes}", f"START {width}", until=gomocup.STARTED)
        stones = [f"{a % width},{a // width},{1 + (c != mover)}" for c, a in position.moves]
        return self.timed(partial(self.ask, "BOARD", *stones, "DONE", until=gomocup.MOVED), nodes)


class JsonEngine(Engine):
    farewell = ""

    def replies(self, queries: Sequence[Query], count: int) -> list[Query]:
        """That many final ones. It writes meanwhile, since neither pipe holds them all."""
        threading.Thread(target=self.write, args=list(map(json.dumps, queries))).start()
        found: list[Query] = []
        while len(found) < count:
            reply = json.loads(self.read_through(ANY_LINE))
            found += [reply] if "error" in reply or reply.get("isDuringSearch") is False else []
        return found

    def answer(self, queries: Sequence[Query]) -> Timing:
        """Give it new positions: KataGo 1.16.4 crashes if it is asked to clear its cache."""
        count, found = sum(len(query.get("analyzeTurns", [0])) for query in queries), []
        timing = self.timed(lambda: found.extend(self.replies(queries, count)))
        return timing._replace(nodes=sum(reply["rootInfo"]["visits"] for reply in found))


def ours(game: Game, *flags: object) -> list[object]:
    return [*PLYZERO, *flags, "--game", game.name, "--device", "cpu"]


def write_katago_config(folder: Path, **keys: object) -> Path:
    """For one core, unless the keys say otherwise."""
    lines = (f"{key} = {value}\n" for key, value in (KATAGO_KEYS | keys).items())
    (config := folder / "katago.cfg").write_text("".join(lines))
    return config


@contextmanager
def katago_config(**keys: object) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield write_katago_config(Path(folder), **keys)


def words_of(position: Position) -> list[str]:
    line = Position.start(position.game).replay(position.moves)
    return [each.format(move.action) for each, move in zip(line, position.moves, strict=False)]


def plays_of(position: Position) -> list[str]:
    colours = (position.game.gtp_colours[colour][0] for colour, _ in position.moves)
    return ["clear_board", *map("play {} {}".format, colours, words_of(position))]


def query_of(name: object, position: Position, **fields: Any) -> Query:
    game, moves = position.game, [["BW"[c], position.format(a)] for c, a in position.moves]
    board = {"boardXSize": game.width, "boardYSize": game.height}
    rules = {"rules": "chinese"} if game.territory else {}
    return {"id": str(name), "moves": moves, **board, **rules, **fields}
