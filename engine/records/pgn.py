"""PGN for chess and Gardner chess. Only main lines are read, and only from the usual start."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from jax import Array

from ..errors import InputError
from ..games import State, make_game
from ..games.chess import AnyChess, Chess, GardnerChess, Motion
from ..position import Position
from ..support.compiling import compiled
from ..support.limits import check_game_length
from .record import Ending, GameRecord

SUFFIX = ".pgn"
RESULTS = {1.0: "1-0", -1.0: "0-1", 0.0: "1/2-1/2", None: "*"}
TERMINATIONS: dict[Ending, str] = {"forfeit": "rules infraction", "move limit": "adjudication"}
GARDNER = "gardner"
VARIANTS = {"": Chess, "standard": Chess, "chess": Chess, GARDNER: GardnerChess}
TOKEN = re.compile(
    r'\[\s*(?P<tag>\w+)\s*"(?P<text>(?:[^"\\\n]|\\.)*+)"\s*\]'
    r"|\{[^}]*\}?|;.*|^%.*|\$\d+|\d+\.+|\.+|e\.p\.|[!?]+"  # comments, numbers and marks
    r"|(?P<word>[()*]|[^\s(){;$!?]+)",
    re.MULTILINE,
)
SAN = re.compile(r"([NBRQK]?)([a-h]?)([1-8]?)[x-]?([a-h][1-8])=?([NBRQnbrq]?)[+#]*")
CASTLINGS = {"O-O": 2, "O-O-O": -2}  # the king's step


def dumps(record: GameRecord) -> str:
    game = record.game
    if not isinstance(game, AnyChess):
        raise InputError(f"{SUFFIX} files hold chess, not {game.name}")
    if any(colour != index % 2 for index, (colour, _) in enumerate(record.moves)):
        raise InputError("PGN cannot hold a game in which a side moves twice in a row")
    result = RESULTS[record.black_value]
    tags = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?"}
    tags |= {"White": record.black or "?", "Black": record.white or "?", "Result": result}
    if isinstance(game, GardnerChess):
        tags |= {"Variant": GARDNER, "SetUp": "1", "FEN": game.start_fen}
    if record.ending in TERMINATIONS:
        tags["Termination"] = TERMINATIONS[record.ending]
    if record.comment:
        tags["Comment"] = record.comment
    line = record.positions()
    words = [
        f"{index // 2 + 1}.\0" * (index % 2 == 0) + _san(game, before, after)
        for index, (before, after) in enumerate(pairwise(line))
    ]
    moves = textwrap.fill(" ".join([*words, result]), 79, break_on_hyphens=False).replace("\0", " ")
    return (
        "".join(f'[{name} "{_escaped(text)}"]\n' for name, text in tags.items()) + f"\n{moves}\n\n"
    )


def loads(text: str) -> Iterator[GameRecord]:
    for number, (tags, words) in enumerate(_games_in(text), 1):
        try:
            yield _record(tags, words)
        except InputError as error:
            raise InputError(f"game {number}: {error}") from error


def _escaped(text: str) -> str:
    return re.sub(r'["\\]', r"\\\g<0>", " ".join(text.split()))


def _games_in(text: str) -> Iterator[tuple[dict[str, str], list[str]]]:
    tags, words, depth = {}, [], 0
    for token in TOKEN.finditer(text):
        if token["tag"]:
            if words or token["tag"] in tags:  # the game before had no result at its end
                yield tags, words
                tags, words, depth = {}, [], 0
            tags[token["tag"]] = re.sub(r"\\(.)", r"\1", token["text"])
        elif (word := token["word"]) in ("(", ")"):
            depth = max(depth + (1 if word == "(" else -1), 0)
        elif word in RESULTS.values() and not depth:
            yield {"Result": word} | tags, words
            tags, words = {}, []
        elif word and not depth:
            words.append(word)
    if tags or words:
        yield tags, words


def _record(tags: dict[str, str], words: list[str]) -> GameRecord:
    if not (rules := VARIANTS.get(tags.get("Variant", "").lower())):
        raise InputError(f"plyzero does not play the variant {tags['Variant'][:40]!r}")
    game = make_game(rules.name)
    assert isinstance(game, AnyChess)
    if tags.get("FEN", game.start_fen).split()[:3] != game.start_fen.split()[:3]:
        raise InputError("it begins from a set-up position, which a record cannot hold")
    check_game_length(len(words))
    position = Position.start(game)
    for word in words:
        position = position.play(_action_of(game, position, word))
    names = (tags.get(name, "?") for name in ("White", "Black"))
    first, second = ("" if name == "?" else name for name in names)
    result = next((value for value, text in RESULTS.items() if text == tags.get("Result")), None)
    record = GameRecord(game, position.moves, result, black=first, white=second)
    endings: dict[str, Ending] = {text: ending for ending, text in TERMINATIONS.items()}
    unmarked = "resignation" if result and not position.black_value else "rules"
    ending = endings.get(tags.get("Termination", "").lower(), unmarked)
    return replace(record, ending=ending, comment=tags.get("Comment", ""))


def _moves(game: AnyChess, position: Position) -> Iterator[tuple[int, str, Motion]]:
    """Each legal action, with its piece's letter in SAN."""
    for action in position.legal_actions:
        if motion := game.motion(position.state, action):
            letter = game.letter_at(position.state, *motion.origin).upper()
            yield action, letter.replace("P", ""), motion


def _castling(piece: str, motion: Motion) -> str | None:
    step = motion.target[1] - motion.origin[1]
    return next((name for name in CASTLINGS if piece == "K" and CASTLINGS[name] == step), None)


def _action_of(game: AnyChess, position: Position, word: str) -> int:
    parts, castling = SAN.fullmatch(word), word.rstrip("+#").replace("0", "O")

    def fits(piece: str, motion: Motion) -> bool:
        if not parts:
            return _castling(piece, motion) == castling
        origin, target = map(game.square_name, motion[:2])
        return (
            (piece, target, motion.promotion) == (parts[1], parts[4], parts[5].lower())
            and parts[2] in origin
            and parts[3] in origin
        )

    found = [action for action, *move in _moves(game, position) if fits(*move)]  # pyright: ignore[reportArgumentType]
    if len(found) != 1:
        fault = "ambiguous" if found else "not a legal move"
        raise InputError(f"move {position.ply // 2 + 1}: {word[:20]!r} is {fault}")
    return found[0]


def _san(game: AnyChess, before: Position, after: Position) -> str:
    moves = {action: (piece, motion) for action, piece, motion in _moves(game, before)}
    piece, motion = moves[after.moves[-1].action]
    mark = "#" if after.black_value else "+" if _in_check(game, after.state) else ""
    if castling := _castling(piece, motion):
        return castling + mark
    origin, target = map(game.square_name, motion[:2])
    if not piece:
        capture = f"{origin[0]}x" if origin[0] != target[0] else ""
        return capture + target + f"={motion.promotion.upper()}" * bool(motion.promotion) + mark
    rivals = [
        game.square_name(other.origin)
        for letter, other in moves.values()
        if letter == piece and other.target == motion.target and other != motion
    ]
    hint = next(
        part for part in ("", *origin, origin) if not any(part in rival for rival in rivals)
    )
    return piece + hint + "x" * bool(game.letter_at(before.state, *motion.target)) + target + mark


@compiled(static_argnums=0)
def _in_check(game: AnyChess, state: State) -> Array:
    return game.in_check(state)
