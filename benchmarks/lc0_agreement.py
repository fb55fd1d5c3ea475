"""The largest differences from lc0's own figures, with its Eigen back end.

They are for each of NETWORKS and for files of random weights of every structure, on positions with
castling, en passant, promotions and repetitions. It needs python-chess.
"""

import json
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import chess
import click
import numpy as np

from plyzero.models.backends.passes import EXACT_NATIVE, NATIVE
from plyzero.models.backends.xla import Execution
from plyzero.models.catalogue import load_weights
from plyzero.protocol.clients.process import Process
from plyzero.protocol.clients.uci import BEST_MOVE

from .shared import peers
from .shared.tables import Table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import lc0 as samples
from support.lc0 import Figures

TIMEOUT = 600
BACK_ENDS = {"native": EXACT_NATIVE, "XLA": Execution("convolution"), "integers": NATIVE}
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


def positions(count: int) -> list[str]:
    """Each feature in turn is the reason for taking the next."""
    found, lines = list(samples.POSITIONS), random_lines(lots := random.Random(0))
    names = list(features_of(chess.Board()))
    while len(found) < count:
        command, board = next(lines)
        wanted = names[len(found) % len(names)]
        if lots.random() < 0.3 and features_of(board)[wanted] and command not in found:
            found.append(command)
    features = [features_of(board_of(command)) for command in found]
    print(", ".join(f"{sum(each[name] for each in features)} with {name}" for name in names))
    return found


def started_lc0(program: str, network: Path, *options: str) -> closing[Process]:
    flags = [f"--weights={network}", "--backend=eigen", "--threads=1", *options]
    return closing(Process([program, *flags], TIMEOUT))


def lc0_figures(program: str, network: Path, commands: list[str], version: int) -> list[Figures]:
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


def agree(program: str, networks: list[Path], count: int, back_ends: tuple[str, ...]) -> bool:
    commands, agrees = positions(count), True
    lines = list(map(samples.position_of, commands))
    table = Table("Network", "Computed", "Value", "Win", "Moves left", "Prior")
    for network in networks:
        model = load_weights(str(network), samples.GAME)
        expected = lc0_figures(program, network, commands, model.contents.design.input_format)
        for name in back_ends:
            evaluator = model.evaluator(BACK_ENDS[name], probes=name == "integers")
            errors = samples.largest_errors(samples.figures_of(evaluator, lines), expected)
            table.row(f"`{network.name}`", name, *(f"{error:.5f}" for error in errors))
            agrees &= name == "integers" or bool(np.all(np.less(errors, samples.TOLERANCES)))
    return agrees


def record(program: str, files: dict[str, Path]) -> None:
    lines = [
        json.dumps([name, *figures], separators=(",", ":"))
        for name, path in files.items()
        for figures in lc0_figures(
            program, path, samples.POSITIONS, samples.KINDS[name].inputs % 128
        )
    ]
    samples.RECORDED.write_text("\n".join(lines) + "\n")


@click.command(help=__doc__)
@click.argument("networks", nargs=-1, type=peers.FILE)
@peers.programs("lc0")
@click.option("--positions", "count", default=200)
@click.option("--random", "kinds", default=".", help="A pattern for the names of random files.")
@click.option(
    "--back-end", "back_ends", multiple=True, type=click.Choice(BACK_ENDS), default=list(BACK_ENDS)
)
@click.option("--record", "records", is_flag=True, help="Renew the tests' figures instead.")
def main(
    networks: tuple[Path, ...],
    lc0: str,
    count: int,
    kinds: str,
    back_ends: tuple[str, ...],
    records: bool,
) -> None:
    if not peers.at_hand("the agreement with lc0", lc0=lc0):
        return
    with tempfile.TemporaryDirectory() as folder:
        files = {
            name: samples.write(Path(folder, name), samples.random_message(kind))
            for name, kind in samples.KINDS.items()
            if records or re.search(kinds, name)
        }
        if records:
            record(lc0, files)
        elif not agree(lc0, [*networks, *files.values()], count, back_ends):
            raise click.ClickException("some figures differ by more than they may")
