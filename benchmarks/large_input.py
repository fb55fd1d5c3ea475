"""CPU time for input of a usual size and of ten times that. A ratio near 10 is linear."""

import math
import random
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import click

from plyzero.engine.games import Game, make_game
from plyzero.engine.position import Position
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord
from plyzero.engine.settings import Settings
from plyzero.protocol.gtp.dialects import GO
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.server import Server

from .shared.games import sampled_game
from .shared.tables import Table
from .shared.timing import timed

GAMES, MOVES, WORDS = 10_000, 1_000, 8_000
MOVES_A_GAME = 40

Prepare = Callable[[int], Callable[[], object]]  # from a size, the work to time
Report = Callable[[str, int, Prepare], None]


def record_of(position: Position) -> GameRecord:
    return GameRecord(position.game, position.moves, 1.0, "resignation")


def endless_game(moves: int) -> GameRecord:
    """Of Go, with a pass only where nothing else is legal."""
    position, dice = Position.start(make_game("go")), random.Random(0)
    while position.ply < moves:
        stones = [move for move in position.legal_actions if move != position.game.pass_action]
        after = position.play(dice.choice(stones or position.legal_actions))
        position = position if after.black_value and stones else after
    return record_of(position)


def add_row(table: Table, scale: float, title: str, usual: int, prepare: Prepare) -> None:
    usual = max(round(scale * usual), 1)
    prepare(max(usual // 100, 1))()  # compiles
    small, large = (timed(prepare(size)) for size in (usual, 10 * usual))
    table.row(title, usual, small, large, f"{large / small:.1f}")


def many_games(report: Report, path: Path, game: Game, kinds: int) -> None:
    some = [record_of(sampled_game(game, MOVES_A_GAME, seed, True)[-1]) for seed in range(kinds)]

    def writing(count: int) -> Callable[[], None]:
        return partial(write_records, path.with_stem(f"{count}"), list(islice(cycle(some), count)))

    def reading(count: int) -> Callable[[], object]:
        return partial(read_records, path.with_stem(f"{count}"), game)

    report(f"Games, written as `{path.suffix}`", GAMES, writing)
    report("Read again", GAMES, reading)


def one_long_game(report: Report, path: Path, longest: int) -> None:
    record = endless_game(longest)
    server = Server(lambda: Engine("go", None, None, Settings()), lambda _: None, GO)

    def sending(*lines: str) -> Callable[[], None]:
        def send() -> None:
            for request in filter(None, map(parse_request, lines)):
                succeeded, text = server.execute(request)
                assert succeeded, text

        return send

    def loading(is_nested: bool, count: int) -> Callable[[], None]:
        root, *nodes = sgf.dumps(GameRecord(record.game, record.moves[:count])).split(";")[1:]
        path.write_text(
            f"(;{root}"
            + "".join("(" * is_nested + f";{node}" for node in nodes)
            + ")" * count * is_nested
        )
        return sending(f"loadsgf {path}", "printsgf")

    def playing(count: int) -> Callable[[], None]:
        name = Position.start(record.game).format
        lines = [f"play {'bw'[colour]} {name(action)}" for colour, action in record.moves[:count]]
        return sending("clear_board", *lines, *["undo"] * count)

    def one_line(count: int) -> Callable[[], None]:
        line = "lz-genmove_analyze b" + " minmoves 1" * count
        return sending("clear_board", "param max_simulations 1", *[line] * 10)

    report("Moves of one Go game, `loadsgf` and `printsgf`", MOVES, partial(loading, False))
    report("The same, with a variation opened for each", MOVES, partial(loading, True))
    report("The same, by `play` and then `undo`", MOVES, playing)
    report("Options in one GTP command, sent ten times", WORDS, one_line)


@click.command(help=__doc__)
@click.option("--scale", default=1.0, help="Of the usual sizes.")
def main(scale: float) -> None:
    report = partial(
        add_row, Table("Input", "Usual size", "Seconds", "At ten times", "Ratio"), scale
    )
    with tempfile.TemporaryDirectory() as folder:
        one_long_game(report, Path(folder, "long.sgf"), 10 * math.ceil(scale * MOVES))
        for suffix in (".sgf", ".txt", ".games", ".npy"):
            game = make_game("gomoku" if suffix == ".npy" else "hex", 11)
            many_games(report, Path(folder, f"games{suffix}"), game, math.ceil(100 * scale))
