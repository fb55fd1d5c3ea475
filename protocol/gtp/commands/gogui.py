"""GoGui's analyze menu, and the commands through which it learns the rules of other games."""

from typing import TYPE_CHECKING

from ....engine.errors import InputError
from .analysis import MENU
from .table import Context, command, commands_in, parse_colour

if TYPE_CHECKING:
    from ....engine.position import Position

MORE_ENTRIES = """\
dboard/Ownership/gogui-ownership
plist/Dead Stones/final_status_list dead
string/Score/final_score
string/Solve/dfpn-solve-state %m"""
# Their replies are for HexGui or in MoHex's terms.
LEFT_OUT = ("gogui-gfx-analyze", "mohex-get-pv", "param_mohex", "param_game", "param_nn")


def _position(context: Context) -> "Position":
    return context.engine.session.live.position_for(None)


@command("gogui-analyze_commands", "gogui")
def analyze_menu(context: Context) -> str:
    """The entries of GoGui's analyze menu."""
    offered = commands_in(context.dialect).keys() - set(LEFT_OUT)
    entries = MENU.splitlines() + MORE_ENTRIES.splitlines()
    return "\n".join(line for line in entries if line.split("/")[2].split()[0] in offered)


@command("gogui-setup [COLOUR VERTEX]...", "gogui")
def set_up(context: Context, *words: str) -> None:
    """Start a new game from these stones, which `undo` does not take back."""
    if len(words) % 2:
        raise InputError("wrong number of arguments: each stone needs a colour and a vertex")
    context.engine.set_up(
        list(zip([parse_colour(context, word) for word in words[::2]], words[1::2], strict=True))
    )


@command("gogui-rules_game_id", "gogui rules")
def game_id(context: Context) -> str:
    """The game's name."""
    return context.engine.session.game.name.capitalize()


@command("gogui-rules_board_size", "gogui rules")
def board_size(context: Context) -> str:
    """The side, or columns and rows."""
    game = context.engine.session.game
    return str(game.width) if game.width == game.height else f"{game.width} {game.height}"


@command("gogui-rules_board", "gogui rules")
def board(context: Context) -> str:
    """Rows from the top: `X` for Black, `O` for White and `.` for empty."""
    position = _position(context)
    if (stones := position.game.stones(position.state)) is None:
        raise InputError(f"{position.game.name} does not say where its stones are")
    return "\n".join(" ".join(".XO"[sign] for sign in row) for row in stones)


@command("gogui-rules_legal_moves", "gogui rules")
def legal_moves(context: Context) -> str:
    """Empty once the game is over."""
    position = _position(context)
    return "" if position.is_over else " ".join(map(position.format, position.legal_actions))


@command("gogui-rules_side_to_move", "gogui rules")
def side_to_move(context: Context) -> str:
    """`black` or `white`."""
    return _position(context).gtp_colour


@command("gogui-rules_final_result", "gogui rules")
def final_result(context: Context) -> str:
    """The result in words."""
    first, second = (f"{name.capitalize()} wins." for name in _position(context).game.colour_names)
    words = {None: "The game is not over.", 1: first, -1: second, 0: "It is a draw."}
    return words[context.engine.result()]
