"""What the record formats of Tygem and WBaduk share: both become a tree of one line."""

import re
from collections.abc import Iterable, Mapping

from ...errors import InputError
from ...games import Go, make_game
from ...games.territory import territory_of
from .. import sgf
from ..node import Node
from ..record import GameRecord
from ..tree import GameTree


def record_of(
    size: str, handicap: int, header: Mapping[str, str], moves: Iterable[tuple[str, int, int]]
) -> GameRecord:
    """`header` has SGF's properties. A move is B or W, then the column and the row from the top
    left, counted from 0; off the board it is a pass."""
    tree = GameTree.new(game := make_game(Go.name, size))

    def point(column: int, row: int) -> str:
        is_inside = 0 <= column < game.width and 0 <= row < game.height
        return game.format_sgf_move(None, row * game.width + column) if is_inside else ""

    node = tree.root
    for name, text in header.items():
        node.set_text(name, text.strip())
    if handicap > 1:
        node.set_text("HA", str(handicap))
        stones = territory_of(game).fixed_handicap(handicap)
        node.properties["AB"] = [game.format_sgf_move(None, stone) for stone in stones]
    for letter, column, row in moves:
        node = Node(node, {letter: [point(column, row)]})
    return tree.record().read_from(sgf.text_of(tree))


def number_in(text: str, meaning: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,6}", text.strip()):
        raise InputError(f"{meaning} must be a number, not {text[:40]!r}")
    return int(text)


def date_in(text: str) -> str:
    match = re.search(r"(\d{4})\D{0,2}(\d\d?)\D{0,2}(\d\d?)", text)
    return f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}" if match else ""
