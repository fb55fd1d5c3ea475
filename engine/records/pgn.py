"""PGN for chess and Gardner chess, with its comments, variations and tags."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from ..errors import InputError
from ..games import make_game
from ..games.chess import AnyChess, Chess, GardnerChess
from ..support.limits import check_game_length
from . import san, sgf
from .file_format import Read, TextFormat, attempts, numbered
from .game_info import Result
from .node import Node, escaped, unescaped
from .record import Ending, GameRecord
from .stone_lists import Assumed
from .tree import GameTree, Turn

RESULTS = {1.0: "1-0", -1.0: "0-1", 0.0: "1/2-1/2", None: "*"}
TERMINATIONS: dict[Ending, str] = {
    "forfeit": "rules infraction",
    "move limit": "adjudication",
    "time": "time forfeit",
}
GARDNER = "gardner"
VARIANTS: dict[str, str] = dict.fromkeys(("", "standard", "chess", "from position"), Chess.name)
VARIANTS[GARDNER] = GardnerChess.name
# As SGF's properties. Other tags are kept in TAG, and a move's numbered glyphs in NAG.
TAGS = {"Event": "EV", "Site": "PC", "Date": "DT", "Round": "RO", "White": "PB", "Black": "PW"}
TAGS["Comment"] = "GC"
UNKNOWN = {"Date": "????.??.??"}
GLYPHS = {"!": "1", "?": "2", "!!": "3", "??": "4", "!?": "5", "?!": "6"}
TAG = r'\[\s*(?P<tag>\w+)\s*"(?P<text>(?:[^"\\\n]|\\.)*+)"\s*\]'
TOKEN = re.compile(
    rf"{TAG}|^%.*|\d+\.+|\.+|e\.p\."  # numbers are passed over
    r"|(?P<word>\{[^}]*\}?|;.*|\$\d+|[!?]+|[()*]|[^\s(){;$!?]+)",
    re.MULTILINE,
)


def games(text: str, _: Assumed | None = None) -> Iterator[Read]:
    return attempts(lambda game: _record(*game), numbered(_games_in(text)))


def _games_in(text: str) -> Iterator[tuple[dict[str, str], list[str]]]:
    tags, words, depth, has_moves = {}, [], 0, False
    for token in TOKEN.finditer(text):
        if token["tag"]:
            if has_moves or token["tag"] in tags:  # the game before had no result at its end
                yield tags, words
                tags, words, depth, has_moves = {}, [], 0, False
            tags[token["tag"]] = re.sub(r"\\(.)", r"\1", token["text"])
        elif (word := token["word"]) in RESULTS.values():
            if not depth:
                yield {"Result": word} | tags, words
                tags, words, has_moves = {}, [], False
        elif word and (depth or word != ")"):
            depth += (word == "(") - (word == ")")
            has_moves |= word[0] not in "{;"
            words.append(word)
    if tags or has_moves:
        yield tags, words


def _record(tags: dict[str, str], words: list[str]) -> GameRecord:
    if not (name := VARIANTS.get(tags.get("Variant", "").lower())):
        raise InputError(f"plyzero does not play the variant {tags['Variant'][:40]!r}")
    tree = GameTree.new(game := make_game(name))
    assert isinstance(game, AnyChess)
    if (fen := tags.get("FEN", game.start_fen)).split() != game.start_fen.split():
        tree.root.set_text("FEN", fen)
    for tag, text in tags.items():
        if tag in TAGS:
            tree.root.set_text(TAGS[tag], "" if text == UNKNOWN.get(tag, "?") else text)
        elif tag not in ("Result", "FEN", "SetUp") and text.lower() != GARDNER:
            tree.root.properties.setdefault("TAG", []).append(escaped(f"{tag}:{text}"))
    check_game_length(sum(word[0].isalnum() for word in words))
    _play(game, tree, words)
    end = tree.position(tree.main_line()[-1])
    value = next((value for value, text in RESULTS.items() if text == tags.get("Result")), None)
    endings: dict[str, Ending] = {text: ending for ending, text in TERMINATIONS.items()}
    unmarked = "resignation" if value and not end.black_value else "rules"
    ending = endings.get(tags.get("Termination", "").lower(), unmarked)
    tree.result = Result(value, ending)
    # The tag outranks the rules, since players need not claim a draw.
    return replace(tree.record(), black_value=value, ending=ending, sgf=sgf.text_of(tree))


def _play(game: AnyChess, tree: GameTree, words: list[str]) -> None:
    """A variation goes on as a comment from a move that cannot be played, such as a null move."""
    node, forks, unplayed, depth = tree.root, [], [], 0
    for word in words:
        if unplayed and (depth or word != ")"):
            unplayed.append(word.strip("{}"))
            depth += (word == "(") - (word == ")")
        elif word == "(":
            forks.append(node)
            node = node.parent or node
        elif word == ")":
            if unplayed:
                node.add_comment(" ".join(unplayed))
            node, unplayed = forks.pop(), []
        elif word[0] in "{;":
            node.add_comment(" ".join(word[1:].removesuffix("}").split()))
        elif word[0] in "$!?":
            node.properties.setdefault("NAG", []).append(GLYPHS.get(word, word.strip("$!?") or "0"))
        else:
            position = tree.position(node)
            try:
                node = tree.play(node, Turn(position.to_play, san.action_of(game, position, word)))
            except InputError as error:
                if not forks:
                    raise InputError(f"move {position.ply // 2 + 1}: {error}") from error
                unplayed = [word]


def dumps(record: GameRecord) -> str:
    tree, game = sgf.tree_of(record), record.game
    assert isinstance(game, AnyChess)
    root, result = tree.root, RESULTS.get(record.black_value, "*")
    *roster, (_, comment) = ((tag, root.text(name)) for tag, name in TAGS.items())
    tags = {tag: text or UNKNOWN.get(tag, "?") for tag, text in roster} | {"Result": result}
    if isinstance(game, GardnerChess):
        tags["Variant"] = GARDNER
    if record.fen or isinstance(game, GardnerChess):
        tags |= {"SetUp": "1", "FEN": record.fen or game.start_fen}
    if record.ending in TERMINATIONS:
        tags["Termination"] = TERMINATIONS[record.ending]
    if comment:
        tags["Comment"] = comment
    tags |= re.findall(
        r"^(\w+):(.*)", "\n".join(map(unescaped, root.properties.get("TAG", ()))), re.M
    )
    words = " ".join([*_words(game, tree), result]).replace("( ", "(").replace(" )", ")")
    moves = textwrap.fill(words, 79, break_on_hyphens=False, break_long_words=False)
    heading = "".join(f'[{name} "{_quoted(text)}"]\n' for name, text in tags.items())
    return f"{heading}\n{moves.replace(chr(0), ' ')}\n\n"


def _quoted(text: str) -> str:
    return re.sub(r'["\\]', r"\\\g<0>", " ".join(text.split()))


def _words(game: AnyChess, tree: GameTree) -> Iterator[str]:
    """A move, then the variations in its place, then what follows it."""
    stated = "".join(tree.root.text("FEN").split()[5:6])
    first_ply = 2 * max(int(stated or 1), 1) + tree.start().to_play
    waiting: list[str | tuple[Node, bool]] = [(tree.root, True), (tree.root, False)]
    needs_number = True
    while waiting:
        if isinstance(item := waiting.pop(), str):
            needs_number = True
            yield item
        elif item[1] and item[0].children:
            main, *others = item[0].children
            waiting.append((main, True))
            for other in reversed(others):
                waiting += (")", (other, True), (other, False), "(")
            waiting.append((main, False))
        elif not item[1]:
            node = item[0]
            if (turn := tree.turn(node)) and isinstance(turn.action, int):
                before = tree.position(node.parent)
                if turn.colour != before.to_play:
                    raise InputError("PGN cannot hold a game in which a side moves twice in a row")
                number = f"{(first_ply + before.ply) // 2}{'...' if turn.colour else '.'}\0"
                name = san.name_of(game, before, tree.position(node))
                yield number * (needs_number or not turn.colour) + name
                needs_number = False
            yield from (f"${n}" for n in node.properties.get("NAG", ()) if n.isdecimal())
            if comment := node.text("C"):
                waiting.append(f"{{{' '.join(comment.replace('}', ')').split())}}}")


FORMAT = TextFormat(
    name="pgn",
    suffixes=(".pgn",),
    keeps=("variations", "comments", "players' names", "results", "how games ended"),
    properties=("FEN", "TAG", "NAG", *TAGS.values()),
    takes=lambda game: isinstance(game, AnyChess),
    holds="chess",
    start=re.compile(TAG),
    games=games,
    dumps=lambda records: "".join(map(dumps, records)),
)
