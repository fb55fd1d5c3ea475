"""SGF with a review in it: win rates as comments, and better moves as variations."""

from collections.abc import Sequence
from typing import NamedTuple

from sgfmill import sgf_grammar

from ..position import Position
from . import sgf
from .record import GameRecord


class Note(NamedTuple):
    """What is said of one turn."""

    comment: str
    black_win_rate: float  # after the turn
    better: Sequence[Position] = ()  # the position that it was made in, then a better line
    better_comment: str = ""


def dumps(record: GameRecord, summary: str, notes: Sequence[Note]) -> str:
    """`notes` has one for each turn. SBKV is the win rate that Sabaki draws its graph from."""
    plain = sgf_grammar.parse_sgf_game(sgf.dumps(record).encode())
    root = branch = _branch([])
    waiting = iter(notes)
    for node in plain.sequence:
        if node.keys() & set(sgf.COLOUR_LETTERS) and (note := next(waiting, None)):
            node |= _node(C=note.comment, SBKV=f"{100 * note.black_win_rate:.1f}")
            if note.better:
                node |= _node(BM="1")
                branch.children = [_branch([]), _variation(note)]
                branch = branch.children[0]
        branch.sequence.append(node)
    root.sequence[0] |= _node(C=summary)
    return sgf_grammar.serialise_game_tree(root).decode()


def _variation(note: Note) -> sgf_grammar.Coarse_game_tree:
    nodes = []
    for before, after in zip(note.better, note.better[1:], strict=False):
        colour, action = after.moves[-1]
        move = before.game.format_sgf_move(before.state, action)
        nodes.append(_node(**{sgf.COLOUR_LETTERS[colour]: move}))
    nodes[0] |= _node(C=note.better_comment)
    return _branch(nodes)


def _branch(nodes: list[dict[str, list[bytes]]]) -> sgf_grammar.Coarse_game_tree:
    branch = sgf_grammar.Coarse_game_tree()
    branch.sequence = nodes
    return branch


def _node(**properties: str) -> dict[str, list[bytes]]:
    return {name: [sgf_grammar.escape_text(text.encode())] for name, text in properties.items()}
