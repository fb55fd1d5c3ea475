"""Who owns what in a game of territory, at one look of an evaluator. `scoring` takes longer."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..games import Game, State, colour_sign
from ..games.grid import parts_of
from ..position import Position
from ..search.evaluators import Evaluator
from ..support.compiling import compiled
from .forecast import Forecaster, forecast_of

OPINIONS = 16  # one for each symmetry in turn; playouts differ even on the same one
DEAD_BELOW = -0.2  # a chain's mean ownership for its own colour
LINE_DEPTH = 2  # a move and its answer


class Territory(NamedTuple):
    """Figures are Black's, and margins count the komi."""

    ownership: np.ndarray  # [height, width] in -1..1
    margin: float  # by area, with the dead stones taken off
    expected_margin: float
    area: np.ndarray  # [height, width]: the sign of whoever each point counts for

    @property
    def sureness(self) -> np.ndarray:
        """Of each point's owner in the count; 0 where it has none."""
        return self.area * self.ownership


def judge_territory(position: Position, evaluator: Evaluator) -> Territory:
    """An evaluator that has no view of ownership takes every stone to be alive."""
    game, shape = position.game, (position.game.height, position.game.width)
    ownership, expected = _expected(position, evaluator, OPINIONS)
    stones, dead = game.stones(position.state), np.zeros(shape, bool)
    assert stones is not None
    for chain in chains_of(stones):
        dead |= chain & (np.mean((ownership * stones)[chain]) < DEAD_BELOW)
    area = area_without(position, dead)
    return Territory(
        ownership,
        float(area.sum() - area_komi(position)),
        expected,
        area,
    )


class Outlook(NamedTuple):
    """For the side to move."""

    ownership: np.ndarray
    lead: float
    leads: dict[int, float]  # after each of some moves


class Outlooks:
    """The leads expected in a search's lines. Each position is judged only once."""

    def __init__(self, position: Position, evaluator: Evaluator) -> None:
        self.position, self.evaluator = position, evaluator
        self._leads: dict[tuple[int, ...], float] = {}
        self._sign = colour_sign(position.to_play)
        self._ownership = self._sign * judge_territory(position, evaluator).ownership

    def along(self, lines: Sequence[tuple[int, ...]]) -> Outlook:
        """The first line is the best."""
        leads = {line[0]: self._lead_after(line[:LINE_DEPTH]) for line in lines}
        return Outlook(self._ownership, leads[lines[0][0]], leads)

    def _lead_after(self, line: tuple[int, ...]) -> float:
        if line not in self._leads:
            end = self.position
            for action in line:
                end = end.play(action) if action in end.legal_actions else end
            self._leads[line] = self._sign * _expected(end, self.evaluator, opinions=2)[1]
        return self._leads[line]


def _expected(position: Position, evaluator: Evaluator, opinions: int) -> tuple[np.ndarray, float]:
    """Black's ownership and lead. A network that predicts the lead is slow, and is asked once."""
    game, shape = position.game, (position.game.height, position.game.width)
    if isinstance(evaluator, Forecaster):
        found, sign = forecast_of(position.reopened(), evaluator), colour_sign(position.to_play)
        return sign * np.reshape(found.ownership, shape), sign * float(found.lead)
    ownership = np.asarray(_ownership(game, opinions, evaluator, position.state))
    return ownership.reshape(shape), float(ownership.sum()) - area_komi(position)


def area_komi(position: Position) -> float:
    """What the rules add to White's area: komi, and perhaps prisoners or compensation."""
    none_dead = np.zeros((position.game.height, position.game.width), bool)
    return float(area_without(position, none_dead).sum()) - position.margin


def area_without(position: Position, dead: np.ndarray) -> np.ndarray:
    return np.asarray(_area(position.game, position.state, dead.ravel())).reshape(dead.shape)


def chains_of(stones: np.ndarray) -> list[np.ndarray]:
    """A mask for each set of touching stones of one colour."""
    return [*parts_of(stones == 1), *parts_of(stones == -1)]


@compiled(static_argnums=(0, 1))
def _ownership(game: Game, opinions: int, evaluator: Evaluator, state: State) -> Array:
    views = np.arange(opinions) % len(game.symmetries())
    states = jax.vmap(game.transform, (None, 0))(game.reopened(state), views)
    seen = evaluator(game, states, jax.random.key(0)).ownership
    if seen is None:
        return game.ownership(state)
    back = np.argsort(game.symmetries()[views, : seen.shape[1]])
    return colour_sign(game.to_play(state)) * jnp.take_along_axis(seen, back, 1).mean(0)


@compiled(static_argnums=0)
def _area(game: Game, state: State, dead: np.ndarray) -> Array:
    return game.ownership(state, dead)
