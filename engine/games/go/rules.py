"""Go, under the `Rules` that the state carries. The board is scored as it stands."""

from dataclasses import dataclass
from functools import cached_property

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..grid import GridGame
from ..interface import (
    BLACK,
    Encoding,
    Game,
    Observation,
    Outcome,
    Tactics,
    colour_sign,
)
from .ladder_planes import ladder_planes
from .repetition import Superko
from .rule_sets import Ko, Rules, Scoring, Tax
from .state import (
    REMEMBERED_BOARDS,
    REMEMBERED_KOS,
    REMEMBERED_MOVES,
    GoState,
    Origin,
    earlier_boards,
    has_button,
    rules_of,
    without_repeats,
)
from .territory import GoTerritory

CYCLE_REPEATS = 3
MOST_LIBERTIES = 4  # more count as this many
OFF_BOARD = 2
SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # (row, column) steps
CORNERS = ((-1, -1), (-1, 1), (1, -1), (1, 1))


@dataclass(frozen=True)
class Go(GridGame):
    name = "go"
    encoding = Encoding(
        input_planes=19,
        scalar_inputs=9,
        extra_actions=1,
        ownership=True,
        earlier_sizes=((16, 5, 0),),
    )
    default_size = 19
    size_range = (2, 19)
    sgf_number = 1
    rules_text = (
        "Players take turns to put a stone on an empty point, or pass. Stones with no empty point"
        " beside their chain are captured, and no earlier board may come again. Two passes end the"
        " game. Each side counts its stones and the points that they surround, and White adds komi."
    )
    has_fixed_move_names = True
    board_style = "intersections"

    @property
    def max_moves(self) -> int:
        return 3 * self.cells

    @property
    def territory(self) -> GoTerritory:
        return GoTerritory(self)

    @property
    def repetition(self) -> Superko:
        return Superko(self)

    def smaller_boards(self) -> list[Game]:
        shortest = min(self.width, self.height)
        return [type(self)(side, side) for side in (7, 9, 13) if side < shortest]

    def start(self) -> GoState:
        return GoState(
            board=jnp.zeros(self.cells, jnp.int8),
            chain=jnp.zeros(self.cells, jnp.int16),
            liberties=jnp.zeros(self.cells, jnp.int8),
            earlier=jnp.zeros(self.cells, jnp.int8),
            moves=jnp.zeros(REMEMBERED_MOVES, jnp.int16),
            kos=jnp.zeros(REMEMBERED_KOS, jnp.int16),
            barred=jnp.zeros(self.cells, bool),
            keys=jnp.zeros((2, REMEMBERED_BOARDS), jnp.uint32),
            view=jnp.int8(0),
            to_play=jnp.int8(BLACK),
            passes=jnp.int8(0),
            button=jnp.int8(0),
            komi=jnp.float32(GoTerritory.default_komi),
            rules=jnp.array([Rules()], jnp.int8),
            placed=jnp.zeros(3, jnp.int32),
            origin=jnp.int8(Origin.EMPTY_BOARD),
        )

    def step(self, state: GoState, action: ArrayLike) -> GoState:
        sign, here = colour_sign(state.to_play), jnp.arange(self.cells) == action
        is_pass = jnp.asarray(action) == self.cells
        cells, is_real = (jnp.asarray(table)[action] for table in self._neighbours)
        colours, chains = is_real * sign * state.board[cells], state.chain[cells]

        def in_chains(chosen: Array) -> Array:
            first, *others = (state.chain == label for label in jnp.where(chosen, chains, -1))
            return first | others[0] | others[1] | others[2]

        in_atari = state.liberties[cells] == 1
        joined, captured = here | in_chains(colours > 0), in_chains((colours < 0) & in_atari)
        breathes = jnp.any(is_real & jnp.where(colours == 0, True, (colours < 0) == in_atari))
        removed = jnp.where(breathes, captured, joined)
        board = jnp.where(removed, 0, jnp.where(here, sign, state.board))
        label = jnp.asarray(action + 1, jnp.int16)
        chain = jnp.where(removed, 0, jnp.where(joined, label, state.chain))
        is_ko = jnp.all((colours < 0) | ~is_real) & (captured.sum() == 1)
        recapture = is_ko * -sign * jnp.max((cells + 1) * ((colours < 0) & in_atari))
        is_out_of_turn = (sign * state.moves[0] > 0) & ~is_pass
        takes_button = is_pass & has_button(state)
        state = state._replace(button=jnp.where(takes_button, sign, state.button))
        return state._replace(
            board=board,
            chain=chain,
            liberties=self._liberties(chain),
            earlier=3 * state.board + earlier_boards(state)[0],
            moves=jnp.append(sign * label, state.moves[:-1]),
            kos=jnp.append(recapture.astype(jnp.int16), state.kos[:-1]),
            barred=jnp.zeros_like(here),
            keys=self.repetition.remembered(state, board, is_pass, is_out_of_turn | takes_button),
            to_play=1 - state.to_play,
            passes=jnp.where(is_pass & ~takes_button, jnp.minimum(state.passes + 1, 2), 0),
            placed=self._placed_after(state, is_pass, is_out_of_turn),
            origin=jnp.maximum(state.origin, is_out_of_turn.astype(jnp.int8)),
        )

    def legal(self, state: GoState) -> Array:
        return jnp.append(self._placeable(state) & ~self.ko_bans(state), True)

    def playable(self, state: GoState) -> Array:
        return jnp.append(state.board == 0, True)

    def ko_bans(self, state: GoState) -> Array:
        """[cells] where only the ko rule bars a stone."""
        low, high = self.repetition.keys_after(state)[:, : self.cells, None]
        repeats = jnp.any((low == state.keys[0]) & (high == state.keys[1]), -1)
        # No move made the empty board, whose key is 0, so no trail has it.
        repeats = jnp.where((low | high)[:, 0] == 0, state.origin == Origin.EMPTY_BOARD, repeats)
        retakes = colour_sign(state.to_play) * state.kos[0] == jnp.arange(self.cells) + 1
        bans = jnp.where(rules_of(state).ko == Ko.SIMPLE, retakes, repeats | state.barred)
        return bans & self._placeable(state)

    def sensible(self, state: GoState) -> Array:
        """No suicide or filling of its own eyes, and no first pass on a mostly empty board."""
        moves = self.legal(state)[: self.cells] & self.breathes(state) & ~self._eyes(state)
        has_passed = (state.passes > 0) | (state.button != 0)
        is_late = has_passed | (2 * jnp.count_nonzero(state.board) >= self.cells)
        return jnp.append(moves, is_late | ~moves.any())

    def outcome(self, state: GoState) -> Outcome:
        is_counted, key = state.passes >= 2, state.keys[:, :1]
        cycles = jnp.sum(jnp.all(state.keys == key, 0) & key.any()) >= CYCLE_REPEATS
        margin = self.territory.margin(state, is_counted)
        is_void = cycles & (rules_of(state).ko == Ko.SIMPLE)
        return Outcome(is_counted | is_void, is_counted * jnp.sign(margin))

    def tactics(self, state: GoState) -> Tactics:
        """Only a pass can end the game, or let the opponent end it."""
        lead = colour_sign(state.to_play) * self.territory.margin(state)
        is_pass = jnp.arange(self.num_actions) == self.cells
        is_pass &= ~has_button(state)
        return Tactics(is_pass & (state.passes > 0) & (lead > 0), is_pass & (lead < 0))

    def with_turn(self, state: GoState, colour: ArrayLike) -> GoState:
        barred = state.barred & (state.to_play == colour)
        return super().with_turn(state, colour)._replace(barred=barred)

    def observe(self, state: GoState) -> Observation:
        """All is for the side to move, whose own comes before the opponent's.

        Planes: stones (2); ones; stones with one, two and three liberties (6); illegal points;
        points where a stone has at most one liberty, and two; own eyes; the last move; empty points
        of each area (2); stones that a ladder catches; moves that begin such a ladder; the move
        before the last. Scalars: the komi, in two scales; the board's size; whether a pass ends the
        game, and who then wins; territory scoring; a tax on seki; one on all groups; the button.
        """
        sign = colour_sign(state.to_play)
        board, area = sign * state.board, sign * self.territory.ownership(state)
        # Too many where a chain and the cell share liberties, so 1 is a sure self-atari.
        around = zip(self.around(board, OFF_BOARD), self.around(state.liberties, 0), strict=True)
        breaths = sum(
            (near == 0) + (near == 1) * (free - 1) + 2 * ((near == -1) & (free == 1))
            for near, free in around
        )
        planes = [
            board > 0,
            board < 0,
            jnp.ones(self.cells, bool),
            *(board * state.liberties == side * count for side in (1, -1) for count in (1, 2, 3)),
            (board == 0) & ~self.legal(state)[: self.cells],
            *((board == 0) & (breaths == count) for count in (1, 2)),
            self._eyes(state),
            jnp.abs(state.moves[0]) == jnp.arange(self.cells) + 1,
            (board == 0) & (area > 0),
            (board == 0) & (area < 0),
            *ladder_planes(self, board, state.chain, state.liberties),
            jnp.abs(state.moves[1]) == jnp.arange(self.cells) + 1,
        ]
        bonus, rules = -sign * self.territory.area_komi(state), rules_of(state)
        scalars = [
            jnp.clip(bonus / 15, -3, 3),
            jnp.clip(8 * bonus / self.cells, -8, 8),  # on the scale of a mean over the board
            self.cells**-0.5 * 9 - 1,
            state.passes > 0,
            (state.passes > 0) * jnp.sign(area.sum() + bonus),
            rules.scoring == Scoring.TERRITORY,
            rules.tax != Tax.NONE,
            rules.tax == Tax.ALL,
            has_button(state),
        ]
        stacked = jnp.stack(planes, -1).reshape(self.height, self.width, -1)
        return Observation(stacked.astype(jnp.float32), jnp.array(scalars, jnp.float32))

    def transform(self, state: GoState, symmetry: ArrayLike) -> GoState:
        orders = self.cell_symmetries()
        labels = np.pad(np.argsort(self.symmetries()) + 1, ((0, 0), (1, 0))).astype(np.int16)
        composed = np.all(orders[:, orders][:, :, None] == orders, -1).argmax(-1).astype(np.int8)
        turned = super().transform(state, symmetry)

        def relabelled(signed: Array) -> Array:
            return jnp.sign(signed) * jnp.asarray(labels)[symmetry, jnp.abs(signed)]

        return turned._replace(
            chain=relabelled(turned.chain),
            moves=relabelled(state.moves),
            kos=relabelled(state.kos),
            view=jnp.asarray(composed)[state.view, symmetry],
        )

    def explain_illegal(self, state: GoState, action: int) -> str:
        if state.board[action]:
            return "occupied"
        return "ko: it repeats a position" if self._placeable(state)[action] else "suicide"

    def around(self, values: Array, outside: int, steps: tuple = SIDES) -> list[Array]:
        """For each step, [cells] of the neighbour's value."""
        framed = jnp.pad(jnp.reshape(values, (self.height, self.width)), 1, constant_values=outside)
        views = (framed[1 + rows :, 1 + columns :] for rows, columns in steps)
        return [view[: self.height, : self.width].ravel() for view in views]

    def _liberties(self, chain: Array) -> Array:
        touched = jnp.stack(without_repeats(self.around(chain, 0))) * (chain == 0)
        counts = jnp.zeros(self.cells + 1, jnp.int32).at[touched.ravel()].add(1)
        return (jnp.minimum(counts[chain], MOST_LIBERTIES) * (chain > 0)).astype(jnp.int8)

    def breathes(self, state: GoState) -> Array:
        """The empty cells where a stone would have a liberty."""
        own = state.board == colour_sign(state.to_play)
        gives_air = (state.board == 0) | jnp.where(own, state.liberties > 1, state.liberties == 1)
        return (state.board == 0) & (sum(self.around(gives_air, False)) > 0)

    def _placeable(self, state: GoState) -> Array:
        """The empty cells where the rule on suicide allows a stone."""
        joins = sum(self.around(state.board == colour_sign(state.to_play), False)) > 0
        return self.breathes(state) | (state.board == 0) & joins & (rules_of(state).suicide != 0)

    def _placed_after(self, state: GoState, is_pass: Array, is_out_of_turn: Array) -> Array:
        """Black's stones before White's first are a handicap. But where that was only presumed from
        the moves, two stones of a colour in a row later show that a position is being set up."""
        black, white = state.placed[:2] + ((jnp.arange(2) == state.to_play) & ~is_pass)
        follows_stone = jnp.abs(state.moves[0]) <= self.cells
        stands = ~(is_out_of_turn & follows_stone) | (state.origin == Origin.SET_UP)
        return jnp.stack([black, white, jnp.where(white == 0, black, stands * state.placed[2])])

    def _eyes(self, state: GoState) -> Array:
        """The mover's: walled in by its safe stones, with too few opposing corners to be false."""
        board = colour_sign(state.to_play) * state.board
        walls = sum(self.around((board > 0) & (state.liberties > 1), True))
        intruders = sum(self.around(board < 0, False, CORNERS))
        is_inside = self._neighbours[1][: self.cells].all(-1)
        return (board == 0) & (walls == len(SIDES)) & (intruders <= is_inside)

    @cached_property
    def _neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Two [actions, 4] tables: each neighbour's cell, and whether there is one."""
        action = np.arange(self.num_actions)[:, None]
        row, column = np.divmod(action, self.width) + np.array(SIDES).T[:, None]
        is_real = (row >= 0) & (row < self.height) & (column >= 0) & (column < self.width)
        is_real &= action < self.cells
        return is_real * (row * self.width + column), is_real
