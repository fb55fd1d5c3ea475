"""Chess moves in standard algebraic notation, a line at a time."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...compiler.compiling import in_one_kernel, on_numpy
from ...errors import InputError
from ...games import State
from ...games.chess import KING, LETTERS, PAWN, AnyChess
from ...position import MOVES_IN_ONE_CALL, Move, Position

SAN = re.compile(r"([PNBRQK]?)([a-h]?)([1-8]?)[x:-]?([a-h][1-8])[=/]?([NBRQnbrq]?)(?:ep)?[+#]*")
COORDINATES = re.compile(r"[A-H][1-8]-?[A-H][1-8]")
FIGURINES = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟", "KQRBNP" * 2)
CASTLINGS = {"O-O": ">", "O-O-O": "<"}
# Machine code writes text in fixed columns. Those with nothing to say hold BLANK.
ANY, BLANK = "?", "_"
NAMES_WIDTH = 16


class Spelling(NamedTuple):
    """The characters that tell a move from the others. In a pattern each may be ANY."""

    piece: Any
    file: Any
    rank: Any
    target_file: Any
    target_rank: Any
    promotion: Any
    castling: Any


class Named(NamedTuple):
    move: Move
    san: str
    uci: str
    after: Position | None  # only now and then, and after the last move


def line_of(game: AnyChess, position: Position, words: Iterable[str]) -> Iterator[Named]:
    """The moves that the words name, one after another. Raises InputError on coming to a bad one.

    Two squares, as engines write them, need no letter for the piece.
    """
    words = iter(words)
    while some := list(islice(words, MOVES_IN_ONE_CALL)):
        text = "".join(map(_pattern, some)).ljust(MOVES_IN_ONE_CALL * len(Spelling._fields))
        patterns = np.frombuffer(text.encode(), np.uint8).reshape(MOVES_IN_ONE_CALL, -1)
        count, fitting, state, actions, names = _read(game, position.state, patterns, len(some))
        first = position.to_play
        moves = [Move(first ^ ply & 1, each) for ply, each in enumerate(actions[:count].tolist())]
        if moves:
            position = position.after_checked(moves, state)
            names = names[:count].tobytes().decode().replace(BLANK, "").split()
            if position.black_value:
                names[-2] = names[-2].replace("+", "#")
            afters = [*[None] * (len(moves) - 1), position]
            yield from map(Named, moves, names[::2], names[1::2], afters)
        if count < len(some):
            fault = "ambiguous" if fitting else "not a legal move"
            raise InputError(f"{_plain(some[count])[:20]!r} is {fault}")


def named(game: AnyChess, position: Position, word: str) -> Named:
    return next(line_of(game, position, [word]))


@on_numpy
def in_check(game: AnyChess, state: State) -> Array:
    return game.in_check(state)


def _plain(word: str) -> str:
    return word.lower() if COORDINATES.match(word) else word.translate(FIGURINES)


@lru_cache(maxsize=1 << 14)
def _pattern(word: str) -> str:
    if not (parts := SAN.fullmatch(_plain(word))):
        side = CASTLINGS.get(word.rstrip("+#").upper().replace("0", "O"), "!")
        return side.rjust(len(Spelling._fields), ANY)
    piece, file, rank, target, promotion = parts.groups()
    piece = piece or (ANY if file and rank else "P")
    return f"{piece}{file or ANY}{rank or ANY}{target}{promotion.upper() or BLANK}{ANY}"


@on_numpy
def _read(game: AnyChess, state: State, patterns: Any, count: int) -> tuple[Any, ...]:
    """How many patterns fit just one move, and how many moves fit the last that was tried; the
    state after those, their actions, and their names in SAN and UCI."""

    def goes_on(carry: tuple[Any, ...]) -> Array:
        return (carry[0] < count) & (carry[1] == 1)

    def read(carry: tuple[Any, ...]) -> tuple[Any, ...]:
        ply, _, state, actions, names = carry
        pattern = Spelling(*patterns[ply].astype(jnp.int32))
        candidates = _candidates(game, state, pattern)
        is_legal = (candidates >= 0) & game.legal(state)[jnp.maximum(candidates, 0)]
        spellings, fits = _spellings(game, state, jnp.maximum(candidates, 0)), is_legal
        for wanted, found in zip(pattern, spellings, strict=True):
            fits &= (wanted == ord(ANY)) | (wanted == found)
        chosen, fitting = jnp.argmax(fits), fits.sum()
        action, move = candidates[chosen], Spelling(*(each[chosen] for each in spellings))
        after = jax.lax.cond(fitting == 1, lambda: game.step(state, action), lambda: state)
        takes = state.board[game.ends_of(jnp.maximum(action, 0))[1]] != 0
        is_rival = is_legal & (spellings.piece == move.piece) & (candidates != action)
        row = _names(move, spellings, is_rival, takes, game.in_check(after))
        actions, names = actions.at[ply].set(action), names.at[ply].set(row)
        return ply + (fitting == 1), fitting, after, actions, names

    def read_all(_: object) -> tuple[Any, ...]:
        names = jnp.zeros((len(patterns), NAMES_WIDTH), jnp.uint8)
        start = (jnp.int32(0), jnp.int32(1), state, jnp.zeros(len(patterns), jnp.int32), names)
        return jax.lax.while_loop(goes_on, read, start)

    return in_one_kernel(read_all, ())


@cache
def _onto_each_cell(game: AnyChess) -> np.ndarray:
    """[cells, planes] actions, filled up with -1."""
    table = np.full((game.cells, game.encoding.policy_planes), -1, np.int32)
    for cell, row in enumerate(table):
        actions = game.actions_onto(cell)
        row[: len(actions)] = actions
    return table


def _candidates(game: AnyChess, state: State, pattern: Spelling) -> Array:
    """The actions onto the pattern's target or, if it has none, those of the king."""
    rank, planes = pattern.target_rank - ord("1"), game.encoding.policy_planes
    rank = jnp.where(state.to_play, game.height - 1 - rank, rank)
    cell = jnp.clip((pattern.target_file - ord("a")) * game.height + rank, 0, game.cells - 1)
    kings = jnp.argmax(state.board == KING) * planes + jnp.arange(planes)
    onto = jnp.asarray(_onto_each_cell(game))[cell]
    return jnp.where(pattern.target_file == ord(ANY), kings, onto)


def _spellings(game: AnyChess, state: State, actions: Array) -> Spelling:
    def square(cells: Array) -> tuple[Array, Array]:
        files, ranks = jnp.divmod(cells, game.height)
        return ord("a") + files, ord("1") + jnp.where(state.to_play, game.height - 1 - ranks, ranks)

    origins, targets = game.ends_of(actions)
    letters = jnp.array([*map(ord, LETTERS.replace(" ", BLANK))])
    sides = jnp.where(targets > origins, *map(ord, CASTLINGS.values()))
    return Spelling(
        letters[jnp.maximum(state.board[origins], 0)],
        *square(origins),
        *square(targets),
        letters[game.promotion(state, actions)],
        _shown(game.castles(state, actions), sides),
    )


def _names(move: Spelling, others: Spelling, is_rival: Array, takes: Array, checks: Array) -> Array:
    """SAN and then UCI, each with a space after it. Rivals are other moves to the same effect."""
    is_pawn, promotes = move.piece == ord(LETTERS[PAWN]), move.promotion != ord(BLANK)
    is_rival &= ~is_pawn & (move.castling == ord(BLANK))
    shares_file = jnp.any(is_rival & (others.file == move.file))
    shares_rank = jnp.any(is_rival & (others.rank == move.rank))
    pawn_takes = is_pawn & (move.file != move.target_file)
    usual = [
        _shown(~is_pawn, move.piece),
        _shown(pawn_takes | is_rival.any() & (shares_rank | ~shares_file), move.file),
        _shown(shares_file, move.rank),
        _shown(takes | pawn_takes, ord("x")),
        move.target_file,
        move.target_rank,
        _shown(promotes, ord("=")),
        move.promotion,
    ]
    san = jnp.stack(usual)
    for name, side in CASTLINGS.items():
        text = np.array([*map(ord, name.ljust(len(usual), BLANK))])
        san = jnp.where(move.castling == ord(side), text, san)
    uci = [*move[1:5], _shown(promotes, move.promotion + ord("a") - ord("A"))]
    rest = jnp.array([_shown(checks, ord("+")), ord(" "), *uci, ord(" ")])
    return jnp.concatenate([san, rest]).astype(jnp.uint8)


def _shown(is_due: Array, character: Array | int) -> Array:
    return jnp.where(is_due, character, ord(BLANK))
