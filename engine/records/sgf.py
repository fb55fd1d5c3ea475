"""SGF for every game: text to game trees and records, and back."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import get_args

from ..errors import InputError
from ..games import BLACK
from . import charsets, game_info, sgf_syntax
from .file_format import Assumed, Part, Read, TextFormat, check_is_text, strictly
from .game_info import COLOUR_LETTERS, Result
from .hex import little_golem
from .node import Node
from .record import GameRecord, Source
from .transcript import GAMES_IN_ONE_CALL, Transcript, outcomes
from .tree import SETUP_NAMES, GameTree, concluded

SUFFIXES = (".sgf", ".hsgf")
TEXTS = {"black": "PB", "white": "PW", "comment": "GC"}


def trees(text: str, assumed: str | None = None) -> Iterator[GameTree]:
    """Each game of a collection. Its moves are checked only when they are asked for."""
    return (_tree(root, assumed) for root, _ in strictly(sgf_syntax.roots(text)))


def first_tree(path: Path, assumed: str | None = None) -> GameTree:
    file = charsets.read_record_text(path)
    check_is_text(file.text)
    root, source = next(strictly(sgf_syntax.roots(file.text)))
    (tree := _tree(root, assumed)).charset = file.charset_of(source)
    return tree


def _tree(root: Node, assumed: str | None) -> GameTree:
    borrowed = game_info.borrow(little_golem.standardised(root))
    tree = GameTree(root, game_info.game_of(root, assumed))
    tree.borrowed = borrowed
    if assumed == tree.game.name and tree.game.variant_of and tree.game != game_info.game_of(root):
        root.set_text(game_info.GAME_NAME, tree.game.name)
    return tree


def text_of(tree: GameTree) -> str:
    """To be stored in the tree's character set, as `encoded` does. CA never names another."""
    own = {n: v for n, v in tree.root.properties.items() if tree.borrowed.get(n) != v}
    (root := Node(None, own)).children = tree.root.children
    text, declared = sgf_syntax.text_of(root), root.text("CA")
    charset, named = tree.charset or charsets.UTF8, charsets.codec_named(declared)
    if text.isascii() or named == charset or (tree.charset and not named):
        return text
    root.set_text("CA", "UTF-8" * (charset == charsets.UTF8))  # a guess is not declared
    return sgf_syntax.text_of(root)


def in_utf8(text: str) -> str:
    """One game, for a reader who is given no other character set."""
    return text if text.isascii() else text_of(next(trees(text)))


def encoded(text: str, charset: str) -> bytes:
    """One game. It leaves a declared character set for UTF-8 if new text needs that."""
    data = charsets.encoded(text, charset)
    if data.count(b"&#") > text.count("&#") and next(trees(text)).root.text("CA"):
        return charsets.encoded(in_utf8(text), charsets.UTF8)
    return data


def games(text: str, assumed: Assumed | None = None) -> Iterator[Read]:
    name = assumed.game if assumed else None
    drafts = enumerate((_draft(parsed, name) for parsed in sgf_syntax.roots(text)), 1)
    while some := list(islice(drafts, GAMES_IN_ONE_CALL)):
        values = outcomes([draft[1] for _, draft in some if not isinstance(draft, InputError)])
        for number, draft in some:
            try:
                record, transcript = next(strictly([draft]))
                is_checked = transcript in values
                value = values[transcript] if is_checked else transcript.black_value()
                yield _concluded(record, value).read_from(record.sgf)
            except InputError as error:
                yield InputError(f"game {number}: {error}")


def _draft(
    parsed: tuple[Node, str] | InputError, assumed: str | None
) -> tuple[GameRecord, Transcript] | InputError:
    if isinstance(parsed, InputError):
        return parsed
    try:
        record, transcript = (tree := _tree(parsed[0], assumed)).draft(sgf=parsed[1])
        warnings = game_info.unapplied(tree.root, tree.game)
        return replace(record, warnings=warnings) if warnings else record, transcript
    except InputError as error:
        return error
    finally:
        parsed[0].dismantle()


def _concluded(draft: GameRecord, black_value: float | None) -> GameRecord:
    """Another result than the board's is a sign of other rules, unless winners resign too."""
    record = concluded(draft, black_value)
    if draft.black_value in (None, record.black_value) or record.game.winners_resign:
        return record
    stated, found = (str(Result(each.black_value)) for each in (draft, record))
    warning = f"its result is {stated}, but the rules of {record.game.name} give {found}"
    return replace(record, warnings=(*record.warnings, warning))


def loads(text: str) -> Iterator[GameRecord]:
    """Each game of a collection. Raises InputError at a bad one."""
    return strictly(games(text))


def dumps(record: GameRecord) -> str:
    """To be stored in the record's character set, as `encoded` does."""
    text = text_of(tree := tree_of(record))
    tree.root.dismantle()
    return text


def tree_of(record: GameRecord) -> GameTree:
    """A new tree. It has all that the record's file held, unless its moves have been changed."""
    tree = next(trees(record.sgf, record.game.name)) if record.sgf else None
    as_read = record.sgf.as_read if isinstance(record.sgf, Source) else tree and tree.record()
    if not (tree and as_read) or _play_of(as_read) != _play_of(record):
        tree, as_read = _bare_tree(record), GameRecord(record.game, ())
    for field, name in TEXTS.items():
        if getattr(record, field) != getattr(as_read, field):
            tree.root.set_text(name, getattr(record, field))
    tree.komi, tree.rules, tree.charset = record.komi, record.rules, record.charset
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
    if game.territory and len(setup) > 1 and {c for c, _ in setup} == {BLACK}:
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
    is_counted = record.ending == "rules" and record.game.territory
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
