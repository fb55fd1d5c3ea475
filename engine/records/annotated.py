"""SGF with a review in it: win rates as comments, and better moves as variations."""

from collections.abc import Sequence
from typing import NamedTuple

from ..position import Position
from . import sgf
from .record import GameRecord
from .tree import LOSING, Turn


class Note(NamedTuple):
    """What is said of one turn."""

    comment: str
    black_win_rate: float  # after the turn
    better: Sequence[Position] = ()  # the position that it was made in, then a better line
    better_comment: str = ""


def dumps(record: GameRecord, summary: str, notes: Sequence[Note]) -> str:
    """`notes` has one for each move and swap since the last set-up stones. SBKV is the win rate
    that Sabaki draws its graph from."""
    tree = sgf.tree_of(record)
    tree.root.add_comment(summary)
    turns = ((node, tree.turn(node)) for node in tree.main_line())
    nodes = [n for n, turn in turns if turn and turn.action not in LOSING]
    for node, note in zip(reversed(nodes), reversed(notes), strict=False):
        node.add_comment(note.comment)
        node.set_text("SBKV", f"{100 * note.black_win_rate:.1f}")
        if note.better and (branch := node.parent):
            node.set_text("BM", "1")
            for index, position in enumerate(note.better[1:]):
                branch = tree.play(branch, Turn(*position.moves[-1]))
                if not index:
                    branch.add_comment(note.better_comment)
    return sgf.text_of(tree)
