"""SGF, as HexGui writes it."""

from sgfmill import sgf_grammar

from ..position import Position
from .record import GameRecord

SUFFIX = ".sgf"
COLOUR_LETTERS = "BW"
ENDING_WORDS = {"resignation": "Resign", "forfeit": "Forfeit"}


def dumps(record: GameRecord) -> str:
    game = record.game
    header = {
        "FF": "4",
        "GM": str(game.sgf_number or ""),
        "CA": "UTF-8",
        "SZ": str(game.width) if game.width == game.height else f"{game.width}:{game.height}",
        "PB": record.black,
        "PW": record.white,
        "RE": _result(record),
        "GC": record.comment,
    }
    nodes = [{name: text for name, text in header.items() if text}]
    positions = Position.start(game).replay(record.moves)
    for position, (colour, action) in zip(positions, record.moves, strict=False):
        nodes.append({COLOUR_LETTERS[colour]: position.format(action)})
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [
        {
            name: [sgf_grammar.escape_text(text.encode(errors="replace"))]
            for name, text in node.items()
        }
        for node in nodes
    ]
    return sgf_grammar.serialise_game_tree(tree).decode()


def _result(record: GameRecord) -> str:
    if record.black_value is None:
        return ""
    if record.black_value == 0:
        return "0"
    return f"{COLOUR_LETTERS[record.black_value < 0]}+{ENDING_WORDS.get(record.ending, '')}"
