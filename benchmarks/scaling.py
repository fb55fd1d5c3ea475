"""CPU time for input of a usual size and of ten times that. A ratio near 10 is linear."""

import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from plyzero.engine.games import Gomoku, make_game
from plyzero.engine.position import Position
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord
from plyzero.engine.runtime import configure_jax
from plyzero.engine.settings import Settings
from plyzero.protocol.gtp.dialects import GO
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.server import Server

GAMES, MOVES, WORDS = 10_000, 1_000, 8_000
MOVES_A_GAME = 40


def random_game(name: str, size: int, moves: int, seed: int) -> GameRecord:
    position, dice = Position.start(make_game(name, size)), random.Random(seed)
    while position.ply < moves:
        stones = [move for move in position.legal_actions if move != position.game.pass_action]
        after = position.play(dice.choice(stones or position.legal_actions))
        position = position if after.black_value and stones else after
    return GameRecord(position.game, position.moves, 1.0, "resignation")


def report(title: str, usual: int, prepare: Callable[[int], Callable[[], object]]) -> None:
    prepare(usual // 100)()  # compiles
    seconds = []
    for size in (usual, 10 * usual):
        work, started = prepare(size), time.process_time()
        work()
        seconds.append(time.process_time() - started)
    small, large = seconds
    print(f"| {title} | {usual:,} | {small:.3g} | {large:.3g} | {large / small:.1f} |", flush=True)


def many_games(path: Path, name: str) -> None:
    some = [random_game(name, 11, MOVES_A_GAME, seed) for seed in range(100)]

    def writing(count: int) -> Callable[[], None]:
        return partial(write_records, path.with_stem(f"{count}"), some * (count // len(some)))

    def reading(count: int) -> Callable[[], object]:
        return partial(read_records, path.with_stem(f"{count}"), some[0].game)

    report(f"Games, written as `{path.suffix}`", GAMES, writing)
    report("Read again", GAMES, reading)


def one_long_game(path: Path) -> None:
    record = random_game("go", 19, 10 * MOVES, seed=0)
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


def main() -> None:
    print("| Input | Usual size | Seconds | At ten times | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        one_long_game(Path(folder, "long.sgf"))
        for suffix in (".sgf", ".txt", ".games", ".npy"):
            many_games(Path(folder, f"games{suffix}"), Gomoku.name if suffix == ".npy" else "hex")


if __name__ == "__main__":
    configure_jax()
    main()
