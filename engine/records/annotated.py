"""SGF with a review in it: win rates as comments, and better moves as variations."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..position import Position
from . import sgf
from .record import GameRecord
from .sgf_syntax import Branch, Node, branch_of, text_of


class Note(NamedTuple):
    """What is said of one turn."""

    comment: str
    black_win_rate: float  # after the turn
    better: Sequence[Position] = ()  # the position that it was made in, then a better line
    better_comment: str = ""


def dumps(record: GameRecord, summary: str, notes: Sequence[Note]) -> str:
    """`notes` has one for each turn. SBKV is the win rate that Sabaki draws its graph from."""
    root, *turns = sgf.nodes_of(record)
    tree = branch = branch_of([root | {"C": [summary]}])
    for node, note in zip(turns, notes, strict=True):
        node |= {"C": [note.comment], "SBKV": [f"{100 * note.black_win_rate:.1f}"]}
        if note.better:
            branch.children = [branch_of([node | {"BM": ["1"]}]), _variation(note)]
            branch = branch.children[0]
        else:
            branch.sequence += branch_of([node]).sequence
    return text_of(tree)


def _variation(note: Note) -> Branch:
    nodes: list[Node] = []
    for before, after in pairwise(note.better):
        colour, action = after.moves[-1]
        move = before.game.format_sgf_move(before.state, action)
        nodes.append({sgf.COLOUR_LETTERS[colour]: [move]})
    nodes[0]["C"] = [note.better_comment]
    return branch_of(nodes)
