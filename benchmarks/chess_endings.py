"""Won endings from random positions, with Stockfish defending. No tables are used."""

import random
import statistics

import chess
import chess.engine
import click

from .shared import peers
from .shared.tables import Table

DEFENDER_NODES = 20_000


def random_ending(material: str, chance: random.Random) -> chess.Board:
    """White is to move with the pieces before the v, and neither side can capture."""
    white, black = material.upper().split("V")
    while True:
        board = chess.Board(None)
        squares = chance.sample(chess.SQUARES, len(white + black))
        board.set_piece_map(
            dict(zip(squares, map(chess.Piece.from_symbol, white + black.lower()), strict=True))
        )
        passed = board.copy()
        passed.turn = chess.BLACK
        is_quiet = not any(any(side.generate_legal_captures()) for side in (board, passed))
        bishops = board.pieces_mask(chess.BISHOP, chess.WHITE)
        has_twin_bishops = (
            white.count("B") == 2 and (bishops & chess.BB_DARK_SQUARES).bit_count() != 1
        )
        if board.is_valid() and passed.is_valid() and is_quiet and not has_twin_bishops:
            return board


@click.command(help=__doc__)
@click.argument("endings", nargs=-1)
@peers.programs("stockfish")
@click.option("--model", default="chess")
@click.option("--games", default=20)
@click.option("--seconds", default=0.3, help="Ours, a move.")
@click.option("--nodes", type=int, help="Ours, a move, in place of the time.")
def main(
    endings: tuple[str, ...],
    stockfish: str,
    model: str,
    games: int,
    seconds: float,
    nodes: int | None,
) -> None:
    if not peers.at_hand("the endings", stockfish=stockfish):
        return
    table = Table("Ending", "Won", "Moves, in the median", "At most")
    program = [*peers.PLYZERO, "uci", "--model", model, "--seed", "1"]
    with (
        chess.engine.SimpleEngine.popen_uci(program, timeout=600) as ours,
        chess.engine.SimpleEngine.popen_uci(stockfish, timeout=600) as theirs,
    ):
        ours.configure({"Threads": 1, "Move Overhead": 0})
        sides = {
            chess.WHITE: (ours, chess.engine.Limit(nodes=nodes, time=None if nodes else seconds)),
            chess.BLACK: (theirs, chess.engine.Limit(nodes=DEFENDER_NODES)),
        }
        for material in endings or ("KQvK", "KRvK"):
            chance, lengths = random.Random(0), []
            for _ in range(games):
                board = random_ending(material, chance)
                while not (board.is_game_over() or board.is_fifty_moves() or board.is_repetition()):
                    engine, limit = sides[board.turn]
                    board.push(engine.play(board, limit, game=board.root()).move)
                if board.result() == "1-0":
                    lengths.append(board.fullmove_number)
                else:
                    click.echo(f"not won: {board.root().fen()} became {board.fen()}", err=True)
            moves = (statistics.median_high(lengths), max(lengths)) if lengths else ()
            table.row(material, f"{len(lengths)} of {games}", *moves)
