"""The Knowledge that every game has: its rules."""

import hashlib
from collections.abc import Sequence

import jax
import numpy as np

from ..compiler.compiling import compiled
from ..games import Game, State, colour_sign
from ..games.interface import Tactics
from ..games.pieces import without_past
from ..position import Position
from .knowledge import ANY_MOVE, Arrival, Choice, Decided, Knowledge

FEW_MOVES_LEFT = 22


class RulesAlone(Knowledge):
    def enter(self, position: Position, carrier: int = ANY_MOVE) -> Arrival:
        # The whole state, so whatever history the rules depend on is part of the key.
        arrays = jax.tree.leaves(without_past(position.state))
        key = b"".join(np.asarray(array).tobytes() for array in arrays)
        return Arrival(position, hashlib.blake2b(key, digest_size=20).digest(), position.to_play)

    def after(self, spot: Position, action: int) -> Arrival:
        return self.enter(spot.play(action))

    def analyse(self, spot: Position) -> Decided | Choice:
        if spot.is_over:
            value = colour_sign(spot.to_play) * spot.black_value
            return Decided(1 if value > 0 else -1 if value < 0 else 0)
        if not spot.game.has_fast_tactics:
            return Choice(spot.legal_actions, spot.state)
        wins, loses = map(np.asarray, _tactics(spot.game, spot.state))
        if wins.any():
            return Decided(1, move=int(wins.argmax()))
        return Choice([action for action in spot.legal_actions if not loses[action]], spot.state)

    def is_worth_trying(self, position: Position, threats: Sequence[int] | None = None) -> bool:
        return position.game.max_moves - position.ply <= FEW_MOVES_LEFT

    def quick_win(self, position: Position) -> Decided | None:
        for action in position.legal_actions:
            if colour_sign(position.to_play) * position.play(action).black_value > 0:
                return Decided(1, move=action)
        return None


@compiled(static_argnums=0, on_host=True)
def _tactics(game: Game, state: State) -> Tactics:
    return game.tactics(state)
