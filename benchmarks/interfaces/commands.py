"""Commands that read record files, from their launch to their exit."""

import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

import click

from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.records.formats import write_records
from plyzero.engine.records.record import GameRecord

from ..shared.engines import Timing
from ..shared.games import sampled_game
from ..shared.peers import PLYZERO
from ..shared.timing import cpu_seconds
from .trial import Row, Rows, Trial, bare_network

DIFFERENT_GAMES = 20
# Each reads the games, plays their moves, and writes them.
SGFMILL = """
import sys
from sgfmill import sgf, sgf_grammar, sgf_moves
with open(sys.argv[2], "wb") as out:
    for tree in sgf_grammar.parse_sgf_collection(open(sys.argv[1], "rb").read()):
        game = sgf.Sgf_game.from_coarse_game_tree(tree)
        board, moves = sgf_moves.get_setup_and_moves(game)
        for colour, point in moves:
            board.play(*point, colour)
        out.write(game.serialise())
"""
PYTHON_CHESS = """
import sys, chess.pgn
with open(sys.argv[1]) as games, open(sys.argv[2], "w") as out:
    while game := chess.pgn.read_game(games):
        print(game, file=out, end="\\n\\n")
"""
CONVERTERS = {
    "go": ("sgfmill", "sgfmill", SGFMILL),
    "chess": ("python-chess", "chess", PYTHON_CHESS),
}


def run(*command: object) -> Timing:
    started, used = time.perf_counter(), cpu_seconds()
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if ended.returncode:
        raise click.ClickException(f"a command failed: {ended.stderr[-500:]}")
    return Timing(time.perf_counter() - started, cpu_seconds() - used)


def written(folder: str, name: str, ends: list[Position]) -> Path:
    path = Path(folder, name + ends[0].game.record_suffix)
    write_records(path, [GameRecord(end.game, end.moves) for end in ends])
    return path


def review_rows(trial: Trial) -> Rows:
    for name, plies, simulations in trial.cases(
        ("hex", 10, 16), ("hex", 60, 400), ("go", 200, 100)
    ):
        line = sampled_game(make_game(name), plies)
        with tempfile.TemporaryDirectory() as folder:
            command = [*PLYZERO, "analyze", "--simulations", simulations, "--out", folder]
            run(*command, written(folder, "warming", line[2:3]))
            timing = run(*command, written(folder, "game", line[-1:]))
        given = f"{name.title()}, {line[-1].ply} moves at {simulations} simulations"
        yield Row("`analyze`", given, timing, bare_network(line, len(line) * simulations))


def convert_rows(trial: Trial) -> Rows:
    for name, plies, count in trial.cases(("go", 200, 1), ("go", 200, 2000), ("chess", 80, 2000)):
        game, (peer, module, script) = make_game(name), CONVERTERS[name]
        seeds = range(min(count, DIFFERENT_GAMES))
        ends = [sampled_game(game, plies, seed, is_random=True)[-1] for seed in seeds]
        with tempfile.TemporaryDirectory() as folder:
            games = written(folder, "games", list(islice(cycle(ends), count)))
            run(*PLYZERO, "convert", written(folder, "warming", ends), games.with_stem("warm"))
            timing, rivals = run(*PLYZERO, "convert", games, games.with_stem("ours")), {}
            if find_spec(module):
                theirs = run(sys.executable, "-P", "-c", script, games, games.with_stem("theirs"))
                rivals[peer] = theirs.cpu_seconds
            else:
                click.echo(f"Skipped for want of the `test` extra: {peer}'s time", err=True)
        given = f"{name.title()}, {count:,} game{'s' * (count > 1)} of {plies} moves"
        yield Row("`convert`", given, timing, rivals)
