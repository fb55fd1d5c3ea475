"""Games as people type them: `a3 swap f6 g6`, or `1.a3 2.swap 3.f6`.

A game may begin with its name and size, as in `go 9x9 E5 pass`; otherwise it is taken to be Hex.
It runs on over the next lines, up to an empty one or one that begins another, unless the moves
show that each line is a game.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ..errors import InputError
from ..games import BLACK, DEFAULT_GAME, WHITE, Game, make_game
from ..support.limits import check_game_length
from . import sgf
from .file_format import Assumed, Read, TextFormat, attempts, numbered
from .game_info import COLOUR_LETTERS, Result
from .node import Node
from .record import GameRecord
from .tree import LOSING, GameTree, Turn, Word

# A word with a colour is for the side that is not to move. The codes are HexWorld's.
CODES = {"pass": ":p", "swap": ":s", "swap-sides": ":S"}
CODES |= {
    f"{word}-{c}": f":{word[0]}{c[0]}" for word in ("resign", "forfeit") for c in ("black", "white")
}
WORDS: dict[str, Word] = {"swap": "swap-pieces", "resigns": "resign"}
WORDS |= {word: word for word in ("pass", "swap-pieces", "swap-sides", "resign", "forfeit")}
_HEADING = r"(?:([a-z][a-z0-9_-]*)[ \t]+)?(\d+x\d+)\b:?"
_CELL = r"(?:a[a-f]|[a-z])\d{1,2}(?!\d)"
_MOVE = rf"(?:\d+[.)]\s*)?(?:{_CELL}|(?:{'|'.join(WORDS)})(?:-[a-z]+)?(?![a-z-]))"
HEADING = re.compile(_HEADING, re.IGNORECASE)
TYPED = re.compile(rf"\s*(?:{_HEADING}\s.*|(?:{_MOVE}[\s,;]*){{2,}}+)", re.IGNORECASE)
START = re.compile(rf"\A\s*+(?:{_HEADING}|(?:{_MOVE}[ ,;\t]*+)++$)", re.IGNORECASE | re.MULTILINE)
BARE_CELL = re.compile(r"[A-Za-z]{1,2}[1-9][0-9]?")
APART = "if each line is a game, put an empty line between them"
NUMBER = re.compile(r"(?<![\w*])\d+[.)]+")
NEXT_GAME = re.compile(rf"\n\s*\n|\n(?=[ \t]*(?:{_HEADING}|1[.)]))", re.IGNORECASE)


class _List(NamedTuple):
    game: Game
    lines: list[list[str]]  # of one game, as far as the moves show
    advice: str  # for an error
    could_be_several: bool = False


def games(text: str, assumed: Assumed) -> Iterator[Read]:
    parts = NEXT_GAME.split(text)[:: NEXT_GAME.groups + 1]
    lists = (each for part in _joined(parts) for each in _lists_in(part, assumed))
    return attempts(_read, numbered(lists))


def _joined(parts: list[str]) -> Iterator[str]:
    """A heading on a line of its own belongs to the numbered moves below it."""
    heading = ""
    for part in filter(None, map(str.strip, parts)):
        if heading and HEADING.match(part):
            yield heading
            heading = ""
        if HEADING.fullmatch(part):
            heading = part
        else:
            yield f"{heading} {part}".strip()
            heading = ""
    yield from filter(None, [heading])


def _lists_in(text: str, assumed: Assumed) -> Iterator[_List | InputError]:
    name, size = heading.groups() if (heading := HEADING.match(text)) else (None, None)
    try:
        game = make_game((name or "").lower() or assumed.game or DEFAULT_GAME, size or assumed.size)
    except InputError as error:
        yield error
        return
    advice = "" if size or assumed.size else " (for another board, give --boardsize)"
    text, numbers = NUMBER.subn(" ", text[heading.end() if heading else 0 :])
    if game.has_plain_cell_names:
        text = re.sub(r"(?<=\d)(?=[A-Za-z])", " ", text)
    lines = list(filter(None, map(str.split, re.sub(r"[,;]", " ", text).split("\n"))))
    # A score sheet has numbers, or a line for each turn or two.
    could_be_several = len(lines) > 1 and not numbers and max(map(len, lines)) > 2
    if could_be_several and _is_a_game_a_line(game, lines):
        yield from (_List(game, [line], advice) for line in lines)
    else:
        yield _List(game, lines, advice, could_be_several)


def _is_a_game_a_line(game: Game, lines: list[list[str]]) -> bool:
    """They hold far too many moves for one game, or the first line is a whole one."""
    moves = [word.lower() for word in chain.from_iterable(lines) if word.lower() not in WORDS]
    if len(moves) > game.max_moves + len(lines):
        return True
    # No cell comes twice, but for a slip or after a swap.
    if game.fills_up and game.has_fixed_move_names:
        begin_alike = len({line[0].lower() for line in lines}) == 1
        if begin_alike or len(moves) - len(set(moves)) > max(2, len(lines) // 2):
            return True
    with suppress(InputError):
        first = _record_of(game, lines[0])
        has_ended = first.black_value is not None
        return has_ended and not lines[1][0].lower().startswith(("resign", "forfeit"))
    return False


def _read(moves: _List | InputError) -> GameRecord:
    if isinstance(moves, InputError):
        raise moves
    try:
        record = _record_of(moves.game, list(chain.from_iterable(moves.lines)))
    except InputError as error:
        apart = f" ({APART})" * moves.could_be_several
        raise InputError(f"{error}{moves.advice}{apart}") from error
    if moves.could_be_several and not _ends_at_last_move(record):
        return replace(record, warnings=(f"its lines are read as one game; {APART}",))
    return record


def _ends_at_last_move(record: GameRecord) -> bool:
    before = replace(record, moves=record.moves[:-1]).last_position()
    return record.black_value is not None and not before.is_over


def _record_of(game: Game, words: Sequence[str]) -> GameRecord:
    tree = GameTree.new(game)
    if game.has_plain_cell_names and all(map(BARE_CELL.fullmatch, words)):
        node = tree.root  # bare cells, which the rules then check in one call
        for index, word in enumerate(words):
            node = Node(node, {COLOUR_LETTERS[index % 2]: [word.lower()]})
    else:
        play_words(tree, words)
    return finished(tree)


def play_words(tree: GameTree, words: Sequence[str], first: int | None = None) -> list[Node]:
    """By turns from the root. It gives the root, and then each word's node."""
    check_game_length(len(words))
    nodes, colour = [tree.root], BLACK if first is None else first
    for number, word in enumerate(words, 1):
        try:
            state = tree.position(nodes[-1]).with_turn(colour).state
            said, _, loser = word.lower().rpartition("-")
            if said in LOSING and loser in ("black", "white"):
                turn = Turn(WHITE if loser == "white" else BLACK, WORDS[said])
            else:
                turn = Turn(colour, WORDS.get(word.lower()) or tree.game.parse_move(state, word))
            nodes.append(tree.play(nodes[-1], turn, may_foul=True))
        except InputError as error:
            raise InputError(f"move {number}: {error}") from error
        if turn.action not in LOSING:
            colour = tree.position(nodes[-1]).to_play
    return nodes


def finished(tree: GameTree) -> GameRecord:
    """With a resignation in the root too, where most programs look for it."""
    record = tree.record()
    if record.ending != "rules":
        tree.result = Result(record.black_value, record.ending)
    return record.read_from(sgf.text_of(tree))


def words_of(tree: GameTree, first: int | None = None) -> Iterator[tuple[Node | None, list[str]]]:
    """For each node of the main line, with a pass before a move out of turn. Last comes a loss
    that only the root states."""
    colour, has_lost = BLACK if first is None else first, False
    for node in tree.main_line():
        words: list[str] = []
        if (turn := tree.turn(node)) and turn.action in LOSING:
            words, has_lost = [f"{turn.action}-{('black', 'white')[turn.colour]}"], True
        elif turn:
            before = tree.position(node.parent).with_turn(turn.colour)
            word = turn.action if isinstance(turn.action, str) else before.format(turn.action)
            words = ["pass"] * (turn.colour != colour) + [word.removesuffix("-pieces")]
            colour = tree.position(node).to_play
        yield node, words
    value, ending, _ = tree.result
    if value and not has_lost and ending != "rules":
        word = "resign" if ending == "resignation" else "forfeit"
        yield None, [f"{word}-{'white' if value > 0 else 'black'}"]


def text_of(record: GameRecord) -> str:
    game, words = record.game, []
    tree = sgf.tree_of(replace(record, setup=0, sgf="") if record.setup else record)
    mover = ("black", "white")[tree.position(tree.main_line()[-1]).to_play]
    for _, said in words_of(tree):
        words += said
    words[-1:] = [word.removesuffix(f"-{mover}") for word in words[-1:]]
    return " ".join([game.name] * (game.name != DEFAULT_GAME) + [game.size_text, *words])


FORMAT = TextFormat(
    name="moves",
    suffixes=(".moves",),
    keeps=("results", "how games ended", "swaps", "passes"),
    start=START,
    games=games,
    dumps=lambda records: "".join(f"{text_of(record)}\n" for record in records),
)
