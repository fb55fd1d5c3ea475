"""PGN for chess and Gardner chess, with its comments, variations and tags."""

import re
import textwrap
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import groupby, takewhile

from ...errors import InputError
from ...games import make_game
from ...games.chess import AnyChess, Chess, GardnerChess
from ...support.limits import check_game_length
from .. import sgf
from ..file_format import Assumed, Read, TextFormat, attempts, numbered
from ..game_info import COLOUR_LETTERS, Result
from ..node import Node, escaped, one_line, unescaped
from ..record import Ending, GameRecord
from ..tree import GameTree, Turn
from . import san
from .fen import as_chess960
from .pgn_words import NULL_MOVES, RESULTS, TAG, GameText, games_in, value_of

TERMINATIONS: dict[Ending, str] = {
    "forfeit": "rules infraction",
    "move limit": "adjudication",
    "time": "time forfeit",
}
GARDNER = "gardner"
VARIANTS: dict[str, str] = {GARDNER: GardnerChess.name}
CHESS960 = ("chess960", "fischerandom", "fischerrandom")
VARIANTS |= dict.fromkeys(
    ("", "standard", "normal", "chess", "fromposition", *CHESS960), Chess.name
)
# As SGF's properties. Other tags are kept in TAG, and a move's numbered glyphs in NAG.
TAGS = {"Event": "EV", "Site": "PC", "Date": "DT", "Round": "RO", "White": "PB", "Black": "PW"}
TAGS["Comment"] = "GC"
UNKNOWN = {"Date": "????.??.??"}
NULL_MOVE = NULL_MOVES[0]
NO_MOVE_BEGINS = "(){;$"
SPACE_IN_BRACKETS = re.compile(r"(\{[^}]*\})| (?:(?<=\( )|(?=\)))")  # but not in comments
COORDINATES = re.compile(2 * "[a-h][1-8]")


def games(text: str, _: Assumed | None = None) -> Iterator[Read]:
    return attempts(_record, numbered(games_in(text)))


def _record(written: GameText) -> GameRecord:
    tags, words, _ = written
    tree = GameTree.new(game := _game_of(tags))
    if (fen := tags.get("FEN", game.start_fen)).split() != game.start_fen.split():
        tree.root.set_text("FEN", as_chess960(fen) if _variant(tags) in CHESS960 else fen)
        if tree.root.text("FEN") != fen.strip():  # it is written back as it was
            tree.root.properties["TAG"] = [escaped(f"FEN:{fen}")]
    stated, last = tags.get("Result", "*"), value_of(written.ending)
    value = last if (value := value_of(stated)) is None else value
    is_odd = value is None and stated.strip() not in ("", "*", "?")  # such as +/- for a default
    for tag, text in tags.items():
        if tag in TAGS:
            tree.root.set_text(TAGS[tag], "" if text == UNKNOWN.get(tag, "?") else text)
        elif tag not in ("Result", "FEN", "SetUp") or (tag == "Result" and is_odd):
            tree.root.properties.setdefault("TAG", []).append(escaped(f"{tag}:{text}"))
    check_game_length(sum(word[0] not in NO_MOVE_BEGINS for word in words))
    _play(game, tree, words)
    end = tree.position(tree.main_line()[-1])
    endings: dict[str, Ending] = {text: ending for ending, text in TERMINATIONS.items()}
    unmarked = "resignation" if value and not end.black_value else "rules"
    ending = endings.get(tags.get("Termination", "").lower(), unmarked)
    tree.result = Result(value, ending)
    # The tag outranks the rules, since players need not claim a draw.
    others = {"its moves end with": last, "its last move mates for": end.black_value or None}
    warnings = [f'[Result "{stated[:20]}"] is unknown, so the game has none'] * is_odd + [
        f"its result is taken to be {RESULTS[value]}, but {source} {RESULTS[other]}"
        for source, other in others.items()
        if value is not None and other not in (None, value)
    ]
    record = replace(tree.record(), black_value=value, ending=ending, warnings=tuple(warnings))
    record = record.read_from(sgf.text_of(tree))
    tree.root.dismantle()
    return record


def _variant(tags: dict[str, str]) -> str:
    return re.sub(r"[\s_-]", "", tags.get("Variant", "").lower())


def _game_of(tags: dict[str, str]) -> AnyChess:
    """Draughts has the same text, with a GameType."""
    variant = tags.get("Variant", "")
    if re.match(r"[1-9]\d", tags.get("GameType", "")):
        raise InputError(f"it is not chess, but has GameType {tags['GameType'][:40]!r}")
    if not (name := VARIANTS.get(_variant(tags))):
        raise InputError(f"plyzero does not play the variant {variant[:40]!r}")
    game = make_game(name)
    assert isinstance(game, AnyChess)
    return game


def _play(game: AnyChess, tree: GameTree, words: list[str]) -> None:
    """A variation goes on as a comment from a move that cannot be played."""
    lines = (_Line(game, tree, line) for line in _lines_in(words))
    node, forks, unplayed, depth, line = tree.root, [], [], 0, next(lines)
    for word in words:
        inner = next(lines) if word == "(" else line
        if unplayed and (depth or word != ")"):
            unplayed.append(word)
            depth += (word == "(") - (word == ")")
        elif word == "(":
            forks.append((node, line))
            node, line = node.parent or node, inner
        elif word == ")":
            if unplayed:
                node.add_comment(re.sub(r"\{([^}]*)\}", r"\1", _joined(unplayed)))
            (node, line), unplayed = forks.pop(), []
        elif word[0] in "{;":
            node.add_comment(one_line(word[1:].removesuffix("}")))
        elif word[0] == "$":
            node.properties.setdefault("NAG", []).append(word[1:])
        else:
            try:
                node = line.after(node)
            except InputError as error:
                if not forks:
                    number = (_first_ply(tree) + len(node.path()) - 1) // 2
                    raise InputError(f"move {number}: {error}") from error
                unplayed = [word]
    # A variation that repeats the game's move has put its own sequel first.
    end = forks[0][0] if forks else node
    (Node(end) if end.children else end).promote()


def _lines_in(words: list[str]) -> list[list[str]]:
    """The moves of the main line, and then of each variation in the order of their brackets."""
    lines: list[list[str]] = [[]]
    opened = lines[:]
    for word in words:
        if word[0] not in NO_MOVE_BEGINS:
            opened[-1].append(word)
        elif word == "(":
            lines.append([])
            opened.append(lines[-1])
        elif word == ")":
            opened.pop()
    return lines


class _Line:
    """Adds a line's moves to the tree one by one, though they are read many at a time."""

    def __init__(self, game: AnyChess, tree: GameTree, words: list[str]) -> None:
        self._game, self._tree = game, tree
        self._runs = groupby(words, NULL_MOVES.__contains__)
        self._nulls: Iterator[str] = iter(())
        self._moves: Iterator[san.Named] = iter(())

    def after(self, node: Node) -> Node:
        if named := next(self._moves, None):
            return self._tree.play_checked(node, Turn(*named.move), named.uci, named.after)
        position = self._tree.position(node)
        if next(self._nulls, None):
            if san.in_check(self._game, position.state):
                raise InputError("a null move is no answer to a check")
            return self._tree.play(node, Turn(position.to_play, "pass"))
        are_null, words = next(self._runs)
        if are_null:
            self._nulls = words
        else:
            self._moves = san.line_of(self._game, position, words)
        return self.after(node)


def _first_ply(tree: GameTree) -> int:
    """Counted so that half of a move's is its number."""
    stated = "".join(tree.root.text("FEN").split()[5:6])
    return 2 * max(int(stated or 1), 1) + tree.start().to_play


def dumps(record: GameRecord) -> str:
    tree, game = sgf.tree_of(record), record.game
    assert isinstance(game, AnyChess)
    root, result = tree.root, RESULTS.get(record.black_value, "*")
    *roster, (_, comment) = ((tag, root.exact_text(name)) for tag, name in TAGS.items())
    tags = {tag: text or UNKNOWN.get(tag, "?") for tag, text in roster} | {"Result": result}
    if isinstance(game, GardnerChess):
        tags["Variant"] = GARDNER
    elif isinstance(game, Chess) and game.has_960_rights(record.start().state):
        tags["Variant"] = "Chess960"
    if record.fen or isinstance(game, GardnerChess):
        tags |= {"SetUp": "1", "FEN": record.fen or game.start_fen}
    if record.ending in TERMINATIONS:
        tags["Termination"] = TERMINATIONS[record.ending]
    if comment:
        tags["Comment"] = comment
    tags |= re.findall(
        r"^(\w+):(.*)", "\n".join(map(unescaped, root.properties.get("TAG", ()))), re.M
    )
    words = _joined([*_words(game, tree), result])
    moves = textwrap.fill(words, 79, break_on_hyphens=False, break_long_words=False)
    heading = "".join(f'[{name} "{_quoted(text)}"]\n' for name, text in tags.items())
    root.dismantle()
    return f"{heading}\n{moves.replace(chr(0), ' ')}\n\n"


def _joined(words: list[str]) -> str:
    return SPACE_IN_BRACKETS.sub(r"\1", " ".join(words))


def _quoted(text: str) -> str:
    return re.sub(r'["\\]', r"\\\g<0>", one_line(text))


def _words(game: AnyChess, tree: GameTree) -> Iterator[str]:
    """A move, then the variations in its place, then what follows it."""
    waiting: list[str | tuple[Node, bool]] = [(tree.root, True), (tree.root, False)]
    plies: dict[Node | None, int] = {None: _first_ply(tree)}  # of the move after each node
    names: dict[Node, list[str]] = {}
    needs_number = True
    while waiting:
        if isinstance(item := waiting.pop(), str):
            needs_number = True
            yield item
        elif item[1] and item[0].children:
            main, *others = item[0].children
            if others and not main.has_turn and not main.children and item[0].has_turn:
                # Variations stand in place of a move, so those after the last one repeat it.
                for other in reversed(others):
                    waiting += (")", (other, True), (other, False), _repeated(item[0]), "(")
                continue
            waiting.append((main, True))
            for other in reversed(others):
                waiting += (")", (other, True), (other, False), "(")
            waiting.append((main, False))
        elif not item[1]:
            node = item[0]
            plies[node] = plies[node.parent]
            if node not in names:
                names |= _names_onward(game, tree, node)
            for name in names.pop(node):
                number, colour = divmod(plies[node], 2)
                yield f"{number}{'...' if colour else '.'}\0" * (needs_number or not colour) + name
                plies[node] += 1
                needs_number = False
            if len(node.properties) > node.has_turn:
                yield from (f"${n}" for n in node.properties.get("NAG", []) if n.isdecimal())
                if comment := one_line(node.exact_text("C").replace("}", ")")):
                    waiting.append(f"{{{comment}}}")


def _repeated(node: Node) -> tuple[Node, bool]:
    """Its move without its notes."""
    twin = copy(node)
    twin.properties = {name: node.properties[name] for name in "BW" if name in node.properties}
    return twin, False


def _names_onward(game: AnyChess, tree: GameTree, node: Node) -> dict[Node, list[str]]:
    """Of the node's move, after a null move if it is out of turn, and of those that follow it in
    turn."""
    if not node.has_turn:
        return {node: []}
    before, colour = tree.position(node.parent), int("B" not in node.properties)
    texts = (each.text(COLOUR_LETTERS[colour ^ ply & 1]) for ply, each in enumerate(node.onward()))
    if moves := list(takewhile(COORDINATES.match, map(str.lower, texts))):
        line = san.line_of(game, before.with_turn(colour), moves)
        names = {each: [named.san] for each, named in zip(node.onward(), line, strict=False)}
    elif tree.turn(node) == Turn(colour, "pass"):
        names = {node: [NULL_MOVE]}
    else:
        return {node: []}
    names[node][:0] = [NULL_MOVE] * (colour != before.to_play)
    return names


FORMAT = TextFormat(
    name="pgn",
    suffixes=(".pgn",),
    keeps=("variations", "comments", "players' names", "results", "how games ended", "passes"),
    properties=("FEN", "TAG", "NAG", *TAGS.values()),
    takes=lambda game: isinstance(game, AnyChess),
    holds="chess",
    start=re.compile(TAG),
    games=games,
    dumps=lambda records: "".join(map(dumps, records)),
)
