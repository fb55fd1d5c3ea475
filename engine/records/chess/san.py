"""Chess moves in standard algebraic notation."""

import re
from collections.abc import Iterator

from jax import Array

from ...compiler.compiling import on_numpy
from ...errors import InputError
from ...games import State
from ...games.chess import AnyChess, Motion
from ...position import Position

SAN = re.compile(r"([PNBRQK]?)([a-h]?)([1-8]?)[x:-]?([a-h][1-8])[=/]?([NBRQnbrq]?)(?:ep)?[+#]*")
COORDINATES = re.compile(r"[A-H][1-8]-?[A-H][1-8]")
FIGURINES = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟", "KQRBNP" * 2)


def _moves(game: AnyChess, position: Position, target: str) -> Iterator[tuple[int, str, Motion]]:
    """Each legal action onto that square, or onto any for "", with its piece's letter in SAN."""
    actions = game.actions_onto(position.state, target) if target else position.legal_actions
    for action in filter(position.is_legal, actions):
        if motion := game.motion(position.state, action):
            letter = game.letter_at(position.state, *motion.origin).upper()
            yield action, letter.replace("P", ""), motion


def _castling(motion: Motion) -> str | None:
    return ("O-O" if motion.target > motion.origin else "O-O-O") if motion.castles else None


def action_of(game: AnyChess, position: Position, word: str) -> int:
    """Two squares, as engines write them, need no letter for the piece."""
    word = word.lower() if COORDINATES.match(word) else word.translate(FIGURINES)
    parts, castling = SAN.fullmatch(word), word.rstrip("+#").upper().replace("0", "O")

    def fits(piece: str, motion: Motion) -> bool:
        if not parts:
            return _castling(motion) == castling
        origin, target = map(game.square_name, motion[:2])
        return (
            (piece == parts[1].strip("P") or bool(not parts[1] and parts[2] and parts[3]))
            and (target, motion.promotion) == (parts[4], parts[5].lower())
            and parts[2] in origin
            and parts[3] in origin
        )

    moves = _moves(game, position, parts[4] if parts else "")
    found = [action for action, piece, motion in moves if fits(piece, motion)]
    if len(found) != 1:
        fault = "ambiguous" if found else "not a legal move"
        raise InputError(f"{word[:20]!r} is {fault}")
    return found[0]


def name_of(game: AnyChess, before: Position, after: Position) -> str:
    played = after.last_action or 0
    target = game.format_move(before.state, played)[2:4]
    moves = {action: (piece, motion) for action, piece, motion in _moves(game, before, target)}
    piece, motion = moves[played]
    mark = "#" if after.black_value else "+" if in_check(game, after.state) else ""
    if castling := _castling(motion):
        return castling + mark
    origin = game.square_name(motion.origin)
    if not piece:
        capture = f"{origin[0]}x" if origin[0] != target[0] else ""
        return capture + target + f"={motion.promotion.upper()}" * bool(motion.promotion) + mark
    rivals = [
        game.square_name(other.origin)
        for letter, other in moves.values()
        if letter == piece and other != motion
    ]
    hint = next(
        part for part in ("", *origin, origin) if not any(part in rival for rival in rivals)
    )
    return piece + hint + "x" * bool(game.letter_at(before.state, *motion.target)) + target + mark


@on_numpy
def in_check(game: AnyChess, state: State) -> Array:
    return game.in_check(state)
