"""Setting up a game and playing it."""

import math

from ...engine.errors import IllegalMoveError, InputError, MalformedMoveError
from .table import Context, command, parse_colour


@command("boardsize COLUMNS [ROWS]")
def boardsize(context: Context, columns: str, rows: str | None = None) -> None:
    """Start a new game on a board of this size."""
    context.engine.resize(columns if rows is None else f"{columns}x{rows}")
    context.prepare_in_background()


@command("clear_board")
def clear_board(context: Context) -> None:
    """Start a new game."""
    session = context.engine.session
    session.new_game(session.game)


@command("komi POINTS")
def komi(context: Context, points: str) -> None:
    """Games without komi accept and ignore it."""
    try:
        value = float(points)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"komi must be a number, not {points!r}")
    context.engine.session.set_komi(value)


@command("play COLOUR MOVE")
def play(context: Context, colour: str, move: str) -> None:
    """Either colour may move at any time, after a win too. `resign` changes nothing."""
    mover, session = parse_colour(colour), context.engine.session
    if move.lower() == "resign":
        return
    position = session.position_for(mover)
    try:
        session.play(mover, session.game.parse_move(position.state, move))
    except MalformedMoveError as error:
        raise IllegalMoveError(f"illegal move: {error}") from error


@command("genmove COLOUR")
def genmove(context: Context, colour: str) -> str:
    """Search, play and answer a move. A finished game gets `resign`, for either colour."""
    mover, session = parse_colour(colour), context.engine.session
    position = session.position_for(mover)
    if position.is_over:
        return "resign"
    action = session.choose_move(mover, context.interrupted)
    session.play(mover, action)
    return position.format(action)


@command("undo")
def undo(context: Context) -> None:
    """Take back a move, if there is one."""
    context.engine.session.undo()


@command("showboard")
def showboard(context: Context) -> str:
    """A hash of the position, and the board."""
    position = context.engine.session.position_for(None)
    return f"\n \n  {position.digest()}\n{position.game.draw(position.state)}"


@command("final_score")
def final_score(context: Context) -> str:
    """`B+`, `W+`, or `cannot score` while the game goes on."""
    position = context.engine.session.position
    if not position.is_over:
        return "cannot score"
    return "B+" if position.black_value > 0 else "W+" if position.black_value < 0 else "0"
