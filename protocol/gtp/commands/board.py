"""Setting up a game and playing it."""

from ....engine.errors import InputError
from .table import Context, command, parse_colour, parse_number


@command("rectangular_boardsize COLUMNS ROWS", "gogui")
@command("boardsize COLUMNS [ROWS]")
def boardsize(context: Context, columns: str, rows: str | None = None) -> None:
    """Start a new game on a board of this size."""
    game = context.engine.session.game
    # GoGui names only the width of a board whose size it has from us.
    if rows is None and columns == str(game.width) and context.dialect.offers("gogui rules"):
        rows = str(game.height)
    context.engine.resize(columns if rows is None else f"{columns}x{rows}")
    context.prepare()


@command("clear_board")
def clear_board(context: Context) -> None:
    """Start a new game, with full clocks."""
    session = context.engine.session
    session.new_game(session.game)


@command("komi POINTS")
def komi(context: Context, points: str) -> None:
    """Games without komi accept and ignore it."""
    value = parse_number("komi", points, low=-1e9)
    context.engine.session.live.tree.komi = value


@command("play COLOUR MOVE")
def play(context: Context, colour: str, move: str) -> None:
    """Either colour may move at any time, after a win too. `resign` leaves the board as
    it is. Hex accepts `pass`."""
    mover, engine = parse_colour(context, colour), context.engine
    engine.play(mover, move)


@command("play-game [MOVE]...")
def play_game(context: Context, *moves: str) -> None:
    """Start a new game with these moves, Black's first."""
    context.engine.play_game(moves)


@command("genmove COLOUR")
def genmove(context: Context, colour: str) -> str:
    """Search, play and answer a move. A finished game gets `pass`, or `resign` from the
    loser, and in Hex from the winner too. Go plays on after two passes if it sees a need."""
    mover = parse_colour(context, colour)
    move = context.engine.generate_move(mover, context.received_at, context.control())
    context.ponder()
    return move


@command("reg_genmove COLOUR")
def reg_genmove(context: Context, colour: str) -> str:
    """Answer a move without playing it, starting from the seed again."""
    mover = parse_colour(context, colour)
    return context.engine.suggest_move(mover, context.interrupted)


@command("undo")
def undo(context: Context) -> None:
    """Take back a move. With none to take back it fails, except in Hex."""
    if not context.engine.session.live.undo() and not context.dialect.is_lenient:
        raise InputError("cannot undo")


@command("showboard")
def showboard(context: Context) -> str:
    """A hash of the position, and the board."""
    position = context.engine.session.live.position_for(None)
    return f"\n \n  {position.digest()}\n{position.game.draw(position.state)}"


@command("all_legal_moves")
def all_legal_moves(context: Context, *ignored: str) -> str:
    """`resign`, the swap where it is allowed, then the other moves."""
    position = context.engine.session.live.position_for(None)
    swap = ["swap-pieces"] * context.engine.can_swap
    return " ".join(["resign", *swap, *map(position.format, position.legal_actions)])


@command("final_score")
def final_score(context: Context) -> str:
    """`B+`, `W+` or `0` once the game is over, otherwise `cannot score`. Go is counted at any
    time, like `B+3.5`, without the stones that the network takes to be dead."""
    if (score := context.engine.score()) or context.dialect.is_lenient:
        return score or "cannot score"
    raise InputError("cannot score: the game is not over")
