"""Compares plyzero with lc0 on the same networks: their figures, and the speed of their searches.

LC0 is the program, with its Eigen back end. Parity is checked for each of NETWORKS and for files of
random weights of every structure, on positions with castling, en passant, promotions and
repetitions. Speed is in nodes a second of CPU time on one thread, with the two taking turns.
It needs python-chess.
"""

import json
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import chess
import click
import numpy as np
import psutil

from plyzero.engine.runtime import configure_jax
from plyzero.models.backends.passes import EXACT_NATIVE, NATIVE
from plyzero.models.backends.xla import Execution
from plyzero.models.catalogue import load_weights
from plyzero.protocol.clients.process import Process, line_starting

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import lc0 as samples
from support.lc0 import Figures

POSITIONS, TIMEOUT = 200, 600
BACK_ENDS = {"native": EXACT_NATIVE, "XLA": Execution("convolution"), "integers": NATIVE}
SEARCHED = (
    "startpos moves e2e4 c7c5 g1f3 d7d6 d2d4 c5d4 f3d4 g8f6",
    "fen r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R2QKB1R w KQ - 0 9 moves c4d5 e6d5",
    "fen 2r2rk1/1p3ppp/p2p1n2/4p3/P3P3/1PN2P2/2P3PP/R2R2K1 b - - 0 21 moves c8c6 d1d3",
)
READY, BEST_MOVE = line_starting("readyok"), line_starting("bestmove")
PRIOR = re.compile(r"string ([a-h][1-8][a-h][1-8]\w?) .*?\(P: *([0-9.]+)%")
NODE, WINS = re.compile(r"string node .*\(M: *(\S+)\).*\(V: *(\S+)\)"), re.compile(r" wdl (\d+)")


def board_of(command: str) -> chess.Board:
    start, _, moves = command.partition(" moves ")
    board = chess.Board(chess.STARTING_FEN if start == "startpos" else start.removeprefix("fen "))
    for move in moves.split():
        board.push_uci(move)
    return board


def features_of(board: chess.Board) -> dict[str, bool]:
    earlier = board.copy()
    for _ in range(min(3, len(board.move_stack))):
        earlier.pop()
    return {
        "castling": any(map(board.is_castling, board.legal_moves)),
        "en passant": board.has_pseudo_legal_en_passant(),
        "promotions": any(move.promotion for move in board.legal_moves),
        "repetitions": board.is_repetition(2) or earlier.is_repetition(2),
        "no pawns": not board.pawns,
    }


def random_lines(lots: random.Random) -> Iterator[tuple[str, chess.Board]]:
    """Play that likes to take a move back, to castle and to push pawns."""
    while True:
        start = lots.choice(samples.POSITIONS).partition(" moves ")[0]
        board = board_of(start)
        for _ in range(lots.choice((12, 80))):
            last = board.move_stack[-2:][:1]
            back = [chess.Move(move.to_square, move.from_square) for move in last]
            moves = list(board.legal_moves)
            weights = [
                1 + 15 * (move in back) + 5 * board.is_castling(move) + 2 * board.is_zeroing(move)
                for move in moves
            ]
            board.push(lots.choices(moves, weights)[0])
            if board.is_game_over() or board.is_repetition() or board.is_fifty_moves():
                break
            yield f"{start} moves {' '.join(move.uci() for move in board.move_stack)}", board


def positions() -> list[str]:
    """Each feature in turn is the reason for taking the next."""
    found, lines = list(samples.POSITIONS), random_lines(lots := random.Random(0))
    names = list(features_of(chess.Board()))
    while len(found) < POSITIONS:
        command, board = next(lines)
        wanted = names[len(found) % len(names)]
        if lots.random() < 0.3 and features_of(board)[wanted] and command not in found:
            found.append(command)
    features = [features_of(board_of(command)) for command in found]
    print(", ".join(f"{sum(each[name] for each in features)} with {name}" for name in names))
    return found


def started_lc0(program: Path, network: Path, *options: str) -> closing[Process]:
    flags = [f"--weights={network}", "--backend=eigen", "--threads=1", *options]
    return closing(Process([str(program), *flags], TIMEOUT))


def lc0_figures(program: Path, network: Path, commands: list[str], version: int) -> list[Figures]:
    options = ["--verbose-move-stats", "--policy-softmax-temp=1", "--show-wdl"]
    options += ["--score-type=centipawn"]  # the default passes the chances through rough logarithms
    # This format shows nothing before a set-up position, but lc0 would go on looking.
    options += ["--history-fill=no"] * (version == 5)
    found = []
    with started_lc0(program, network, *options) as lc0:
        for command in commands:
            said = lc0.ask("ucinewgame", f"position {command}", "go nodes 1", until=BEST_MOVE)
            board = board_of(command)
            shares = {board.parse_uci(move).uci(): float(p) for move, p in PRIOR.findall(said)}
            priors = [round(shares[move] / 100, 4) for move in sorted(shares)]
            moves_left, value = map(float, NODE.findall(said)[-1])
            found.append(Figures(value, int(WINS.findall(said)[-1]) / 1000, moves_left, priors))
    return found


def check_parity(program: Path, networks: list[Path], back_ends: tuple[str, ...]) -> bool:
    commands, agrees = positions(), True
    lines = list(map(samples.position_of, commands))
    print("| Network | Back end | Value | Win | Moves left | Prior |\n" + "|---" * 6 + "|")
    for network in networks:
        model = load_weights(str(network), samples.GAME)
        expected = lc0_figures(program, network, commands, model.contents.design.input_format)
        for name in back_ends:
            evaluator = model.evaluator(BACK_ENDS[name], probes=name == "integers")
            errors = samples.largest_errors(samples.figures_of(evaluator, lines), expected)
            print(f"| {network.name} | {name} |", *(f"{e:.5f} |" for e in errors), flush=True)
            agrees &= name == "integers" or bool(np.all(np.less(errors, samples.TOLERANCES)))
    return agrees


def cpu_seconds() -> float:
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def rate_of(engine: Process, nodes: int) -> float:
    count = seconds = 0
    for command in SEARCHED:
        engine.ask("ucinewgame", f"position {command}", "isready", until=READY)
        before = cpu_seconds()
        said = engine.ask(f"go nodes {nodes}", until=BEST_MOVE)
        seconds += cpu_seconds() - before
        count += int(re.findall(r" nodes (\d+)", said)[-1])
    return count / seconds


def compare_speed(program: Path, network: Path, nodes: int, turns: int) -> None:
    own = [sys.executable, "-P", "-m", "plyzero.cli", "uci", "--model", str(network)]
    with ExitStack() as stack:
        ours = stack.enter_context(closing(Process(own, TIMEOUT)))
        theirs = stack.enter_context(started_lc0(program, network, "--smart-pruning-factor=0"))
        for engine in (ours, theirs):
            engine.ask("uci", "position startpos", "go nodes 20", until=BEST_MOVE)
        rates = [(rate_of(ours, nodes), rate_of(theirs, nodes)) for _ in range(turns)]
    ratios = [first / second for first, second in rates]
    first, second = map(statistics.median, zip(*rates, strict=True))
    print(
        f"{network.name}: plyzero {first:,.0f} nodes a second, lc0 {second:,.0f};"
        f" {statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f})"
    )


def record(program: Path, files: dict[str, Path]) -> None:
    lines = [
        json.dumps([name, *figures], separators=(",", ":"))
        for name, path in files.items()
        for figures in lc0_figures(
            program, path, samples.POSITIONS, samples.KINDS[name].inputs % 128
        )
    ]
    samples.RECORDED.write_text("\n".join(lines) + "\n")


@click.command(help=__doc__)
@click.argument("lc0", type=click.Path(exists=True, path_type=Path))
@click.argument("networks", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--only",
    type=click.Choice(["parity", "speed", "record"]),
    help="`record` renews the tests' figures.",
)
@click.option("--random", "kinds", default=".", help="A pattern for the names of random files.")
@click.option(
    "--back-end",
    "back_ends",
    multiple=True,
    type=click.Choice(list(BACK_ENDS)),
    default=list(BACK_ENDS),
)
@click.option("--nodes", default=1000, help="Of each timed search.")
@click.option("--turns", default=5)
def main(
    lc0: Path,
    networks: tuple[Path, ...],
    only: str | None,
    kinds: str,
    back_ends: tuple[str, ...],
    nodes: int,
    turns: int,
) -> None:
    configure_jax()
    for network in networks if only in (None, "speed") else ():
        compare_speed(lc0, network, nodes, turns)
    with tempfile.TemporaryDirectory() as folder:
        files = {
            name: samples.write(Path(folder, name), samples.random_message(kind))
            for name, kind in samples.KINDS.items()
            if re.search(kinds, name) and only != "speed"
        }
        if only == "record":
            record(lc0, files)
        elif only != "speed" and not check_parity(lc0, [*networks, *files.values()], back_ends):
            sys.exit("some figures differ by more than they may")


if __name__ == "__main__":
    main()
