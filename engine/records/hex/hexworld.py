"""HexWorld's links, one to a line: https://hexworld.org/board/#11c1,a3:sf6g6,e7:rb

After the size and some flags for display come the moves up to the position that is shown, and
then those after it. Our property HW keeps the flags in the root, and marks that position.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from ...errors import InputError
from ...games import WHITE, Game, Hex, make_game
from .. import sgf
from ..file_format import Assumed, Read, TextFormat, attempts, numbered
from ..move_list import CODES, finished, play_words, words_of
from ..node import Node
from ..record import GameRecord
from ..tree import GameTree

ADDRESS = "https://hexworld.org/board/"
_SIZE = r"(?P<size>\d{1,4}(?:x\d{1,4})?)(?P<flags>[a-z][a-z0-9]*+|)"
LINK = re.compile(
    rf"(?:(?<!\S)\S{{0,200}}?/board/?#|^#?(?=\d+(?:x\d+)?(?:[a-z][a-z0-9]*)?,[a-z:,])|^#(?=\S+$)){_SIZE}"
    r"(?P<moves>(?:,|%2C)[\w:,%]*+)?(?!\w)",
    re.MULTILINE,
)
TOKEN = re.compile(r"[a-z]{1,2}\d{1,2}|:[rf][bw]|:.?|.")
WORDS = {code: word for word, code in CODES.items()}
SHOWN, TURNED = "shown", "turned"


def games(text: str, _: Assumed) -> Iterator[Read]:
    return attempts(_read, numbered(LINK.finditer(text)))


def _read(link: re.Match[str]) -> GameRecord:
    game = make_game(Hex.name, link["size"])
    shown, _, later = unquote(link["moves"] or "")[1:].rstrip(",").partition(",")
    first, rest = ([WORDS.get(t) or str(t) for t in TOKEN.findall(part)] for part in (shown, later))
    words = first + rest
    if is_turned := game.width != game.height and words[1:2] == ["swap"]:
        # The swap turns an oblong board too, so the game is one that White begins on that board.
        game, words[:2] = _turned(game, words[0])
    tree = GameTree.new(game)
    nodes = play_words(tree, words, WHITE if is_turned else None)
    _mark(tree.root, link["flags"])
    if is_turned:
        _mark(nodes[1], TURNED)
    if rest:
        place = len(first) - (is_turned and len(first) > 1)
        _mark(nodes[place], f"{SHOWN}-before" if is_turned and len(first) == 1 else SHOWN)
    return finished(tree)


def _turned(game: Game, cell: str) -> tuple[Game, list[str]]:
    """The transposed board, and the cell's name on it."""
    row, column = divmod(game.parse_move(None, cell), game.width)
    other = make_game(Hex.name, f"{game.height}x{game.width}")
    return other, [other.format_move(None, column * other.width + row)]


def _mark(node: Node, mark: str) -> None:
    if mark:
        node.properties.setdefault("HW", []).append(mark)


def link_of(record: GameRecord) -> str:
    game = record.game
    if not isinstance(game, Hex):
        raise InputError(f"HexWorld's links hold Hex, not {game.name}")
    return link_along(sgf.tree_of(replace(record, setup=0, sgf="") if record.setup else record))


def link_along(tree: GameTree) -> str:
    """Of its main line, which has no set-up stones."""
    game = tree.game
    flags = [mark for mark in tree.root.properties.get("HW", ()) if mark != SHOWN]
    board = game
    line = tree.main_line()
    is_turned = len(line) > 1 and TURNED in line[1].properties.get("HW", ())
    pieces = []
    for node, words in words_of(tree, WHITE if is_turned else None):
        marks = node.properties.get("HW", ()) if node else ()
        if is_turned and node is line[1]:
            board, words = _turned(game, words[0])
            words += [","] * (f"{SHOWN}-before" in marks) + ["swap"]
        pieces += [CODES.get(word, word) for word in words] + [","] * (SHOWN in marks)
    size = "x".join(map(str, dict.fromkeys((board.width, board.height))))
    size += re.sub(r"[^a-z0-9]", "", "".join(flags))
    return f"{ADDRESS}#{size},{''.join(pieces)}".rstrip(",")


def dumps(records: Sequence[GameRecord]) -> str:
    return "".join(f"{link_of(record)}\n" for record in records)


FORMAT = TextFormat(
    name="link",
    suffixes=(".hexworld",),
    keeps=("results", "how games ended", "swaps", "passes"),
    takes=lambda game: isinstance(game, Hex),
    holds="Hex",
    start=LINK,
    games=games,
    dumps=dumps,
)
