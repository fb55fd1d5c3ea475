"""`plyzero book`."""

import hashlib
from pathlib import Path

import click

from ..engine.analysis.swap_map import swap_map_picture
from ..engine.errors import InputError
from ..engine.games import Game, make_game
from ..engine.play.book import Book, read_book, swap_map
from ..engine.play.book_growth import Grower
from ..engine.position import Position
from ..engine.search.evaluators import Evaluator
from ..engine.support.files import exclusive_file, read_bytes, write_atomically
from ..engine.support.outputs import check_output, kind_of
from ..models.catalogue import find_model, load_evaluator, shipped_names
from ..selfplay.play.opening_trials import try_an_opening
from . import options
from .display import Display, print_figures
from .player_specs import opening_rule_of

DEFAULT_SIMULATIONS = 10_000
SAVE_SECONDS = 10
LISTED_MOVES = 8


@click.command()
@click.argument("file", type=options.FILE)
@options.game_option(None, "The game.  [default: the book's, or hex]")
@options.boardsize
@options.model
@click.option("--positions", type=options.COUNT, default=200, help="To have in the end.")
@click.option(
    "--simulations",
    type=click.IntRange(2, 10**9),
    help=f"A position.  [default: the book's, or {DEFAULT_SIMULATIONS}]",
)
@click.option(
    "--swap/--no-swap",
    default=None,
    help="Search every first move, and follow the even ones.  [default: in Hex]",
)
@click.option(
    "--games",
    type=click.IntRange(0, 10**6),
    default=0,
    help="Of self-play from each of the six most even first moves, to correct their values.",
)
@click.option("--map", "picture", type=options.FILE, help="Draw the first moves' win rates as PNG.")
@options.as_json
@options.device
def book(
    file: Path,
    game: str | None,
    boardsize: str | None,
    model: str | None,
    positions: int,
    simulations: int | None,
    swap: bool | None,
    games: int,
    picture: Path | None,
    as_json: bool,
) -> None:
    """Grow the opening book in FILE by deep searches, best lines first.

    The same command goes on where it stopped. The engine plays from it after `--book FILE`.
    """
    check_output(file, "text")
    if picture:
        check_output(picture, "picture", inputs=[file])
        if picture.resolve() == file.resolve():
            raise InputError("the map and the book need a file each")
    with exclusive_file(file):
        held = read_book(file) if kind_of(file) else None
        name, size = (held.game.name, held.game.size_text) if held else ("hex", None)
        board = make_game(game or name, boardsize or size)
        swap = board.usual_opening == "swap" if swap is None else swap
        opening_rule_of(board, swap)  # refuses a game with komi
        if held and len(held.entries) >= positions and held.game == board and not games:
            grown = held
        else:
            usual = held.simulations if held else DEFAULT_SIMULATIONS
            grown = _continued(held, Book(board, _digest(model, board), simulations or usual), file)
            _grow(grown, load_evaluator(model, board), swap, positions, games, file)
    rates = swap_map(grown)
    if picture:
        write_atomically(picture, swap_map_picture(board, rates))
    best = sorted(rates, key=lambda action: abs(rates[action] - 0.5) if swap else -rates[action])
    start = Position.start(board)
    listed = ", ".join(f"{start.format(a)} {rates[a]:.0%}" for a in best[:LISTED_MOVES])
    figures = {"positions": len(grown.entries), "longest_line": max(map(len, grown.entries))}
    print_figures(figures | {"even_openings" if swap else "best_openings": listed}, as_json)


def _digest(model: str | None, game: Game) -> str:
    if not model and not shipped_names(game):
        return "none"
    return hashlib.sha256(read_bytes(find_model(model or game.family, game))).hexdigest()[:16]


def _continued(held: Book | None, wanted: Book, file: Path) -> Book:
    terms = {"game": "game or size", "network": "network", "simulations": "--simulations"}
    for name, words in terms.items():
        if held and getattr(held, name) != getattr(wanted, name):
            raise InputError(f"{file} was begun with another {words}; name a new file")
    return held or wanted


def _grow(
    book: Book, evaluator: Evaluator, swap: bool, positions: int, games: int, file: Path
) -> None:
    grower, next_save = Grower(book, evaluator, swap), SAVE_SECONDS
    try:
        with Display() as display:
            while len(book.entries) < positions and grower.grow():
                count = len(book.entries)
                display.update(f"position {count} of {positions}", count / positions)
                if display.elapsed >= next_save:
                    book.save(file)
                    next_save = display.elapsed + SAVE_SECONDS
            while try_an_opening(book, evaluator, games):
                display.update(f"game {sum(played for _, played in book.trials.values())}", 1)
                book.save(file)
    finally:
        if book.entries:
            book.save(file)
