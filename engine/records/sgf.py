"""SGF for every game: text to game trees and records, and back."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import get_args

from ..errors import InputError
from ..games import BLACK
from . import charsets, little_golem, sgf_syntax
from .file_format import Part, Read, TextFormat, strictly
from .game_info import COLOUR_LETTERS, Result
from .node import Node
from .record import GameRecord
from .stone_lists import Assumed
from .transcript import GAMES_IN_ONE_CALL, Transcript, outcomes
from .tree import SETUP_NAMES, GameTree, concluded

SUFFIXES = (".sgf", ".hsgf")
TEXTS = {"black": "PB", "white": "PW", "comment": "GC"}


def trees(text: str) -> Iterator[GameTree]:
    """Each game of a collection. Its moves are checked only when they are asked for."""
    for root, source in strictly(sgf_syntax.roots(text)):
        tree = GameTree(little_golem.standardised(root))
        tree.came_undeclared = not (source.isascii() or root.text("CA"))
        yield tree


def text_of(tree: GameTree) -> str:
    """To be stored as UTF-8."""
    text = sgf_syntax.text_of(tree.root)
    if not (text.isascii() or tree.came_undeclared or tree.root.text("CA").upper() == "UTF-8"):
        tree.root.set_text("CA", "UTF-8")
        return text_of(tree)
    return text


def games(text: str, _: Assumed | None = None) -> Iterator[Read]:
    drafts = enumerate(map(_draft, sgf_syntax.roots(text)), 1)
    while some := list(islice(drafts, GAMES_IN_ONE_CALL)):
        values = outcomes([draft[1] for _, draft in some if not isinstance(draft, InputError)])
        for number, draft in some:
            try:
                record, transcript = next(strictly([draft]))
                is_checked = transcript in values
                yield concluded(
                    record, values[transcript] if is_checked else transcript.black_value()
                )
            except InputError as error:
                yield InputError(f"game {number}: {error}")


def _draft(parsed: tuple[Node, str] | InputError) -> tuple[GameRecord, Transcript] | InputError:
    if isinstance(parsed, InputError):
        return parsed
    try:
        return GameTree(little_golem.standardised(parsed[0])).draft(sgf=parsed[1])
    except InputError as error:
        return error
    finally:
        parsed[0].dismantle()


def loads(text: str) -> Iterator[GameRecord]:
    """Each game of a collection. Raises InputError at a bad one."""
    return strictly(games(text))


def dumps(record: GameRecord) -> str:
    return text_of(tree_of(record))


def in_own_charset(records: Sequence[GameRecord]) -> bytes | None:
    """If all came in one character set other than UTF-8, and can go back in it."""
    declared = {
        b"".join(charsets.DECLARED.findall(each.sgf.encode(errors="replace"))) for each in records
    }
    if len(declared) != 1 or (name := declared.pop().decode()).upper() in ("", "UTF-8"):
        return None
    text = "".join(sgf_syntax.text_of(tree_of(record).root) for record in records)
    return charsets.as_declared(text, name)


def tree_of(record: GameRecord) -> GameTree:
    """A new tree. It has all that the record's file held, unless its moves have been changed."""
    tree = next(trees(record.sgf)) if record.sgf else None
    as_read = tree and tree.record()
    if tree is None or as_read is None or _play_of(as_read) != _play_of(record):
        tree, as_read = _bare_tree(record), GameRecord(record.game, ())
    for field, name in TEXTS.items():
        if getattr(record, field) != getattr(as_read, field):
            tree.root.set_text(name, getattr(record, field))
    tree.komi, tree.rules = record.komi, record.rules
    if _result_of(record) != _result_of(as_read):
        tree.result = _counted_result(record)
    return tree


def _play_of(record: GameRecord) -> tuple:
    return record.game, record.fen, record.moves, record.setup, record.swap


def _bare_tree(record: GameRecord) -> GameTree:
    game, states = record.game, record.naming_states()
    tree = GameTree.new(game)
    node, setup = tree.root, record.moves[: record.setup]
    node.set_text("FEN", record.fen)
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


def _result_of(record: GameRecord) -> Result:
    return Result(record.black_value, record.ending, record.margin)


def _counted_result(record: GameRecord) -> Result:
    margin = record.margin
    is_counted = record.ending == "rules" and record.game.encoding.ownership
    if margin is None and record.black_value and is_counted:
        end = record.last_position()
        margin = end.margin if end.is_over and end.black_value == record.black_value else None
    return Result(record.black_value, record.ending, margin)


def score_text(black_value: float | None, margin: float | None = None) -> str:
    return str(Result(black_value, margin=margin))


FORMAT = TextFormat(
    name="sgf",
    suffixes=SUFFIXES,
    keeps=tuple(part for part in get_args(Part) if "search" not in part),
    properties=("FEN",),
    start=sgf_syntax.START,
    games=games,
    dumps=lambda records: "".join(map(dumps, records)),
)
