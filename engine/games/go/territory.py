"""Go's komi, rule sets, handicap and count."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ...errors import InputError
from ..interface import colour_sign
from ..territory import Seki, Tally, Territory
from . import areas, counting, fights
from .reading import Reader, search
from .rule_sets import (
    LARGEST_KOMI,
    RULE_SETS,
    Compensation,
    Rules,
    Scoring,
    Tax,
    Terms,
    rules_named,
    terms_of,
)
from .state import GoState, Origin, has_button, rules_of

if TYPE_CHECKING:
    from .rules import Go

BUTTON_POINTS = 0.5
ALSO_TAUGHT = ("stone-scoring", "aga-button", *["japanese"] * 6)
OF_A_SET_UP = ("board", "chain", "liberties", "view", "to_play", "komi", "rules")


@dataclass(frozen=True)
class GoTerritory(Territory):
    game: "Go"

    default_komi = 7.5
    largest_komi = LARGEST_KOMI
    rule_sets = RULE_SETS
    taught_rules = (*RULE_SETS.values(), *map(rules_named, ALSO_TAUGHT))

    def terms_of(self, given: str | Mapping[str, Any]) -> Terms:
        return terms_of(given)

    def rules_named(self, text: str) -> Rules:
        return rules_named(text)

    def with_komi(self, state: GoState, komi: ArrayLike) -> GoState:
        return state._replace(komi=jnp.asarray(komi, jnp.float32))

    def with_rules(self, state: GoState, rules: ArrayLike) -> GoState:
        return state._replace(rules=jnp.asarray(rules, jnp.int8)[None])

    @property
    def most_fixed_stones(self) -> int:
        game = self.game
        if game.width != game.height or game.width < 7:
            return 0
        return 4 if game.width == 7 or game.width % 2 == 0 else 9

    def fixed_handicap(self, count: int) -> list[int]:
        """Where GTP puts them."""
        game = self.game
        if not 2 <= count <= (most := self.most_fixed_stones):
            takes = f"2 to {most}" if most else "no fixed handicap"
            raise InputError(f"invalid number of stones: {game.size_text} takes {takes}")
        near = 2 if game.width < 13 else 3
        middle, far = game.width // 2, game.width - 1 - near
        corners = [(far, near), (near, far), (near, near), (far, far)]
        sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
        has_centre = count > 4 and count % 2
        cells = (corners + sides)[: count - has_centre] + [(middle, middle)] * has_centre
        return [row * game.width + column for row, column in cells]

    def random_fight(self, random: np.random.Generator) -> np.ndarray | None:
        if (side := self.game.width) != self.game.height or side < fights.SMALLEST_SIDE:
            return None
        return fights.turned(fights.draw_fight(side, random).stones, random)

    def as_set_up(self, state: GoState, tally: ArrayLike) -> tuple[GoState, Array]:
        tally, blank = jnp.asarray(tally, jnp.int32), self.game.start()
        black, white = jnp.stack([state.board > 0, state.board < 0]).sum(-1) + tally[:2]
        key = self.game.repetition.key_of_start(state)
        return blank._replace(
            **{name: getattr(state, name) for name in OF_A_SET_UP},
            keys=blank.keys.at[:, :1].set(key),
            placed=jnp.stack([black, white, jnp.where(white == 0, black, tally[2])]),
            origin=jnp.int8(Origin.SET_UP),
        ), key

    def tally(self, state: GoState) -> Tally:
        board, (black, white, handicap) = np.asarray(state.board), np.asarray(state.placed).tolist()
        return Tally(black - int(np.sum(board > 0)), white - int(np.sum(board < 0)), handicap)

    def area_komi(self, state: GoState) -> Array:
        """What White adds to its area. Territory and prisoners are the area less stones played."""
        rules, (black, white, handicap) = rules_of(state), state.placed
        points = handicap - (rules.compensation == Compensation.N_MINUS_1)
        compensation = points * ((rules.compensation != Compensation.NONE) & (handicap > 1))
        stones = (rules.scoring == Scoring.TERRITORY) * (black - white)
        return state.komi + compensation + stones - BUTTON_POINTS * rules.button * state.button

    def final_komi(self, state: GoState) -> Array:
        left = has_button(state) * colour_sign(state.to_play)
        return self.area_komi(state) - BUTTON_POINTS * left

    def margin(self, state: GoState, is_wanted: ArrayLike = True) -> Array:
        board, liberties = self._as_grid(state.board), self._as_grid(state.liberties)
        points = areas.taxed_lead(board, liberties == 1, rules_of(state), is_wanted)
        return points - self.final_komi(state)

    def reopened(self, state: GoState) -> GoState:
        return state._replace(passes=jnp.zeros_like(state.passes))

    def ownership(self, state: GoState, dead: ArrayLike = False) -> Array:
        return areas.owners(self._as_grid(jnp.where(dead, 0, state.board))).ravel()

    def sure_owners(self, state: GoState) -> np.ndarray:
        return counting.sure_owners(self.game.stones(state), bool(rules_of(state).suicide))

    def lost_ladders(self, state: GoState) -> list[int]:
        own = np.asarray(state.board) == colour_sign(int(state.to_play))
        in_atari = (own & (np.asarray(state.liberties) == 1)).reshape(
            self.game.height, self.game.width
        )
        return counting.lost_ladders(self.game.stones(state), in_atari) if in_atari.any() else []

    def prepare_reading(self) -> None:
        search()

    def dead_by_reading(self, state: GoState, dead: np.ndarray) -> np.ndarray:
        stones = self.game.stones(state)
        dead = (reader := Reader(stones, self.sure_owners(state) != 0)).corrected(dead)
        if rules_of(state).scoring == Scoring.TERRITORY or not dead.any():
            return dead
        # Area rules settle a dispute by play, and a seki is a ko threat that cannot be removed.
        has_seki = counting.seki(stones * ~dead, counting.area_of(stones * ~dead)).any()
        return reader.corrected(dead, ko_threats=1) if has_seki else dead

    def seki(self, state: GoState, dead: np.ndarray, area: np.ndarray) -> Seki:
        living = self.game.stones(state) * ~dead
        groups, tax = counting.seki(living, area), int(rules_of(state).tax)
        owed = counting.group_tax(area * ~groups) if tax == Tax.ALL else 0
        uncounted = groups & (living == 0) & (tax != Tax.NONE)
        if rules_of(state).scoring == Scoring.TERRITORY:
            uncounted |= counting.false_eyes(living, area) & ~groups
        return Seki(groups & (living != 0), uncounted, owed)

    def _as_grid(self, cells: Array) -> Array:
        return jnp.reshape(cells, (self.game.height, self.game.width))
