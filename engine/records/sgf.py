"""SGF for every game: text to game trees and records, and back."""

from collections.abc import Iterator
from dataclasses import replace

from ..errors import InputError
from ..games import BLACK
from . import little_golem, sgf_syntax
from .game_info import COLOUR_LETTERS, Result
from .node import Node
from .record import GameRecord
from .tree import SETUP_NAMES, GameTree

SUFFIXES = (".sgf", ".hsgf")
TEXTS = {"black": "PB", "white": "PW", "comment": "GC"}


def trees(text: str) -> Iterator[GameTree]:
    """Each game of a collection. Its moves are checked only when they are asked for."""
    for parsed in sgf_syntax.roots(text):
        if isinstance(parsed, InputError):
            raise parsed
        yield GameTree(little_golem.standardised(parsed[0]))


def text_of(tree: GameTree) -> str:
    """To be stored as UTF-8."""
    text = sgf_syntax.text_of(tree.root)
    if not text.isascii() and tree.root.text("CA").upper() not in ("", "UTF-8"):
        tree.root.set_text("CA", "UTF-8")
        return text_of(tree)
    return text


def loads(text: str, max_moves: int | None = None) -> Iterator[GameRecord]:
    """Each game of a collection, cut after `max_moves` moves; a swap is a move."""
    number = 1
    try:
        for tree in trees(text):
            turns = [node for node in tree.main_line() if node.has_turn]
            if max_moves is None or max_moves >= len(turns):
                yield replace(tree.record(), sgf=text_of(tree))
            else:
                colour = int("B" not in turns[max_moves].properties)
                yield replace(tree.record(turns[max_moves].parent), next_colour=colour)
            number += 1
    except InputError as error:
        raise InputError(f"game {number}: {error}") from error


def dumps(record: GameRecord) -> str:
    return text_of(tree_of(record))


def tree_of(record: GameRecord) -> GameTree:
    """A new tree. It has all that the record's file held, unless its moves have been changed."""
    tree = next(trees(record.sgf)) if record.sgf else None
    as_read = tree and tree.record()
    if tree is None or as_read is None or _play_of(as_read) != _play_of(record):
        tree, as_read = _bare_tree(record), GameRecord(record.game, ())
    for field, name in TEXTS.items():
        if getattr(record, field) != getattr(as_read, field):
            tree.root.set_text(name, getattr(record, field))
    tree.komi = record.komi
    if (result := _stated_result(record)) != _stated_result(as_read):
        tree.result = result
    return tree


def _play_of(record: GameRecord) -> tuple:
    return record.game, record.moves, record.setup, record.swap


def _bare_tree(record: GameRecord) -> GameTree:
    game, states = record.game, record.naming_states()
    tree = GameTree.new(game)
    node, setup = tree.root, record.moves[: record.setup]
    if game.default_komi is not None and len(setup) > 1 and {c for c, _ in setup} == {BLACK}:
        node.set_text("HA", str(len(setup)))
    for index, (colour, action) in enumerate(setup + record.moves_as_played()):
        point = game.format_sgf_move(states[index], action)
        if index < record.setup:
            node.properties.setdefault(SETUP_NAMES[colour], []).append(point)
        else:
            node = Node(node, {COLOUR_LETTERS[colour]: [point]})
        if index == 0 and record.swap:
            node = Node(node, {"W": [f"swap-{record.swap}"]})
    if record.next_colour is not None and node is tree.root:
        node.set_text("PL", COLOUR_LETTERS[record.next_colour])
    return tree


def _stated_result(record: GameRecord) -> Result:
    margin = record.margin
    is_counted = record.ending == "rules" and record.game.encoding.ownership
    if margin is None and record.black_value and is_counted:
        end = record.last_position()
        margin = end.margin if end.is_over and end.black_value == record.black_value else None
    return Result(record.black_value, record.ending, margin)


def score_text(black_value: float | None, margin: float | None = None) -> str:
    return str(Result(black_value, margin=margin))
