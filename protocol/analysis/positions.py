"""The positions that a query asks about."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ...engine.errors import IllegalMoveError, InputError, MalformedMoveError
from ...engine.games import BLACK, Game
from ...engine.play.live_game import LiveGame
from ...engine.play.opening_rules import SWAP_RULE
from ...engine.position import Move, Position
from .fields import FieldError, Fields

Turns = Sequence[tuple[int, str]]


def action_of(position: Position, word: str) -> int:
    """A cell may also be given as (column,row), from 0 at the top left."""
    game = position.game
    if match := re.fullmatch(r"\(\s*([0-9]{1,2})\s*,\s*([0-9]{1,2})\s*\)", word):
        cell = (int(match[2]), int(match[1]))
        for action in range(game.num_actions):
            if game.cell_of(position.state, action) == cell:
                return action
    with suppress(MalformedMoveError):
        return game.parse_move(position.state, word)
    raise MalformedMoveError(f"Could not parse board location: {word[:40]}")


def positions_of(
    fields: Fields, empty: Position, turns: Turns, numbers: Sequence[int]
) -> dict[int, Position]:
    """After each of these numbers of turns. All the turns are checked."""
    position = _set_up(empty, fields.turns("initialStones", []))
    may_be_handicap = position.ply > 1 and empty.game.territory is not None
    first = turns[0][0] if turns else position.to_play if may_be_handicap else BLACK
    position = position.with_turn(
        fields.player("initialPlayer") if "initialPlayer" in fields else first
    )
    found, done = {}, 0
    for number in sorted({*numbers, len(turns)}):
        position, done = _after(position, turns[done:number], done), number
        found[number] = position
    return found


def _set_up(empty: Position, stones: Turns) -> Position:
    try:
        return empty.with_stones([Move(colour, action_of(empty, word)) for colour, word in stones])
    except InputError as error:
        raise FieldError("initialStones", str(error)) from error


def _after(position: Position, turns: Turns, before: int) -> Position:
    if position.game.has_fixed_move_names and len(turns) > 1:
        with suppress(InputError):
            moves = [Move(colour, action_of(position, word)) for colour, word in turns]
            if end := position.after_all(moves):
                return end
    for number, (colour, word) in enumerate(turns, before):
        try:
            position = _played(position.with_turn(colour), word)
        except IllegalMoveError:
            raise FieldError("moves", f"Illegal move {number}: {word}") from None
        except InputError as error:
            raise FieldError("moves", str(error)) from error
    return position


def _played(position: Position, word: str) -> Position:
    """As in a record, a ko may be broken. But a stone that dies at once and alone is no move."""
    if _is_no_action(position.game, word):
        live = LiveGame.after(position)
        live.opening_rule = SWAP_RULE
        live.play(live.parse(word), position.to_play)
        return live.position
    after = position.play(action := action_of(position, word), as_recorded=True)
    old, new = (np.asarray(each.game.stones(each.state)) for each in (position, after))
    if np.array_equal(old, new):
        position.check_legal(action)
    return after


def _is_no_action(game: Game, word: str) -> bool:
    is_swap = word.lower() in ("swap", "swap-pieces", "swap-sides") and game.territory is None
    return is_swap or (word.lower() == "pass" and game.may_skip_turn)
