"""Go, under the `Rules` that the state carries. The board is scored as it stands."""

from dataclasses import dataclass
from functools import cached_property

import jax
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
    Seki,
    Tactics,
    Tally,
    colour_sign,
)
from . import counting
from .handicap import fixed_handicap, most_fixed_stones
from .rule_sets import Compensation, Ko, Rules, Scoring, Tax
from .state import (
    REMEMBERED_BOARDS,
    REMEMBERED_KOS,
    REMEMBERED_MOVES,
    GoState,
    Origin,
    earlier_boards,
    rules_of,
)

CYCLE_REPEATS = 3
MOST_LIBERTIES = 4  # more count as this many
OFF_BOARD = 2
TURN_BIT = np.uint32(1)  # of a key, where the ko rule minds who is to move
SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # (row, column) steps
CORNERS = ((-1, -1), (-1, 1), (1, -1), (1, 1))
OF_A_SET_UP = ("board", "chain", "liberties", "view", "to_play", "komi", "rules")


@dataclass(frozen=True)
class Go(GridGame):
    name = "go"
    encoding = Encoding(input_planes=16, scalar_inputs=5, extra_actions=1, ownership=True)
    default_size = 19
    size_range = (2, 19)
    sgf_number = 1
    rules_text = (
        "Players take turns to put a stone on an empty point, or pass. Stones with no empty point"
        " beside their chain are captured, and no earlier board may come again. Two passes end the"
        " game. Each side counts its stones and the points that they surround, and White adds komi."
    )
    has_fixed_move_names = True
    default_komi = 7.5
    has_rule_sets = True
    board_style = "intersections"

    @property
    def max_moves(self) -> int:
        return 3 * self.cells

    def smaller_boards(self) -> list[Game]:
        shortest = min(self.width, self.height)
        return [type(self)(side, side) for side in (7, 9, 13) if side < shortest]

    def handicaps(self) -> list[list[int]]:
        return [fixed_handicap(self, count) for count in range(2, most_fixed_stones(self) + 1)]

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
            komi=jnp.float32(self.default_komi),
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
        return state._replace(
            board=board,
            chain=chain,
            liberties=self._liberties(chain),
            earlier=3 * state.board + earlier_boards(state)[0],
            moves=jnp.append(sign * label, state.moves[:-1]),
            kos=jnp.append(recapture.astype(jnp.int16), state.kos[:-1]),
            barred=jnp.zeros_like(here),
            keys=self._remembered(state, board, is_pass, is_out_of_turn),
            to_play=1 - state.to_play,
            passes=jnp.where(is_pass, jnp.minimum(state.passes + 1, 2), 0),
            placed=self._placed_after(state, is_pass, is_out_of_turn),
            origin=jnp.maximum(state.origin, is_out_of_turn.astype(jnp.int8)),
        )

    def legal(self, state: GoState) -> Array:
        return jnp.append(self._placeable(state) & ~self.ko_bans(state), True)

    def playable(self, state: GoState) -> Array:
        return jnp.append(state.board == 0, True)

    def ko_bans(self, state: GoState) -> Array:
        """[cells] where only the ko rule bars a stone."""
        low, high = self.keys_after(state)[:, : self.cells, None]
        repeats = jnp.any((low == state.keys[0]) & (high == state.keys[1]), -1)
        # No move made the empty board, whose key is 0, so no trail has it.
        repeats = jnp.where((low | high)[:, 0] == 0, state.origin == Origin.EMPTY_BOARD, repeats)
        retakes = colour_sign(state.to_play) * state.kos[0] == jnp.arange(self.cells) + 1
        bans = jnp.where(rules_of(state).ko == Ko.SIMPLE, retakes, repeats | state.barred)
        return bans & self._placeable(state)

    def sensible(self, state: GoState) -> Array:
        """No suicide or filling of its own eyes, and no first pass on a mostly empty board."""
        moves = self.legal(state)[: self.cells] & self._breathes(state) & ~self._eyes(state)
        is_late = (state.passes > 0) | (2 * jnp.count_nonzero(state.board) >= self.cells)
        return jnp.append(moves, is_late | ~moves.any())

    def outcome(self, state: GoState) -> Outcome:
        is_counted, key = state.passes >= 2, state.keys[:, :1]
        cycles = jnp.sum(jnp.all(state.keys == key, 0) & key.any()) >= CYCLE_REPEATS
        margin = self._area(state.board, is_counted).sum() - self.area_komi(state)
        is_void = cycles & (rules_of(state).ko == Ko.SIMPLE)
        return Outcome(is_counted | is_void, is_counted * jnp.sign(margin))

    def tactics(self, state: GoState) -> Tactics:
        """Only a pass can end the game, or let the opponent end it."""
        lead = colour_sign(state.to_play) * self.margin(state)
        is_pass = jnp.arange(self.num_actions) == self.cells
        return Tactics(is_pass & (state.passes > 0) & (lead > 0), is_pass & (lead < 0))

    def with_turn(self, state: GoState, colour: ArrayLike) -> GoState:
        barred = state.barred & (state.to_play == colour)
        return super().with_turn(state, colour)._replace(barred=barred)

    def with_komi(self, state: GoState, komi: ArrayLike) -> GoState:
        return state._replace(komi=jnp.asarray(komi, jnp.float32))

    def with_rules(self, state: GoState, rules: ArrayLike) -> GoState:
        return state._replace(rules=jnp.asarray(rules, jnp.int8)[None])

    def as_set_up(self, state: GoState, tally: ArrayLike) -> tuple[GoState, Array]:
        tally, blank = jnp.asarray(tally, jnp.int32), self.start()
        black, white = jnp.stack([state.board > 0, state.board < 0]).sum(-1) + tally[:2]
        key = self._key(state, state.board) | _turn_key(state._replace(to_play=1 - state.to_play))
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
        return state.komi + compensation + (rules.scoring == Scoring.TERRITORY) * (black - white)

    def reopened(self, state: GoState) -> GoState:
        return state._replace(passes=jnp.zeros_like(state.passes))

    def without_last_moves(self, state: GoState) -> GoState:
        return state._replace(moves=jnp.zeros_like(state.moves))

    def keys_after(self, state: GoState) -> Array:
        sign = colour_sign(state.to_play)
        totals = jnp.zeros((self.cells + 1, 2), jnp.uint32)
        totals = totals.at[state.chain].add(self._stone_keys(state, state.board).T)
        breathes = self._breathes(state)
        keys = (state.keys[:, :1] & ~TURN_BIT) + self._stone_keys(state, sign * breathes)
        # Positive for the opponent's chains in atari, and negative for the mover's own.
        around = self._around(state.chain * (state.liberties == 1) * -sign * state.board, 0)
        for victim in _without_repeats(
            [jnp.maximum(jnp.where(breathes, a, -a), 0) for a in around]
        ):
            keys -= totals[victim].T
        keys = jnp.where(rules_of(state).ko == Ko.SIMPLE, 0, keys | _turn_key(state))
        return jnp.hstack([keys, jnp.zeros((2, 1), jnp.uint32)])

    def barring(self, state: GoState, actions: ArrayLike) -> GoState:
        return state._replace(barred=jnp.asarray(actions)[: self.cells])

    def ownership(self, state: GoState, dead: ArrayLike = False) -> Array:
        return self._area(jnp.where(dead, 0, state.board), True)

    def margin(self, state: GoState) -> Array:
        return self.ownership(state).sum() - self.area_komi(state)

    def sure_owners(self, state: GoState) -> np.ndarray:
        return counting.sure_owners(self.stones(state), bool(rules_of(state).suicide))

    def lost_ladders(self, state: GoState) -> list[int]:
        own = np.asarray(state.board) == colour_sign(int(state.to_play))
        in_atari = (own & (np.asarray(state.liberties) == 1)).reshape(self.height, self.width)
        return counting.lost_ladders(self.stones(state), in_atari) if in_atari.any() else []

    def seki(self, state: GoState, dead: np.ndarray, area: np.ndarray) -> Seki:
        living = self.stones(state) * ~dead
        groups, tax = counting.seki(living, area), int(rules_of(state).tax)
        owed = counting.group_tax(area * ~groups) if tax == Tax.ALL else 0
        return Seki(groups & (living != 0), groups & (living == 0) & (tax != Tax.NONE), owed)

    def observe(self, state: GoState) -> Observation:
        sign = colour_sign(state.to_play)
        board, area = sign * state.board, sign * self.ownership(state)
        # Too many where a chain and the cell share liberties, so 1 is a sure self-atari.
        around = zip(self._around(board, OFF_BOARD), self._around(state.liberties, 0), strict=True)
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
        ]
        bonus = -sign * self.area_komi(state)
        scalars = [
            jnp.clip(bonus / 15, -3, 3),
            jnp.clip(8 * bonus / self.cells, -8, 8),  # on the scale of a mean over the board
            self.cells**-0.5 * 9 - 1,
            state.passes > 0,
            (state.passes > 0) * jnp.sign(area.sum() + bonus),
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

    def _around(self, values: Array, outside: int, steps: tuple = SIDES) -> list[Array]:
        """For each step, [cells] of the neighbour's value."""
        framed = jnp.pad(jnp.reshape(values, (self.height, self.width)), 1, constant_values=outside)
        views = (framed[1 + rows :, 1 + columns :] for rows, columns in steps)
        return [view[: self.height, : self.width].ravel() for view in views]

    def _liberties(self, chain: Array) -> Array:
        touched = jnp.stack(_without_repeats(self._around(chain, 0))) * (chain == 0)
        counts = jnp.zeros(self.cells + 1, jnp.int32).at[touched.ravel()].add(1)
        return (jnp.minimum(counts[chain], MOST_LIBERTIES) * (chain > 0)).astype(jnp.int8)

    def _breathes(self, state: GoState) -> Array:
        """The empty cells where a stone would have a liberty."""
        own = state.board == colour_sign(state.to_play)
        gives_air = (state.board == 0) | jnp.where(own, state.liberties > 1, state.liberties == 1)
        return (state.board == 0) & (sum(self._around(gives_air, False)) > 0)

    def _placeable(self, state: GoState) -> Array:
        """The empty cells where the rule on suicide allows a stone."""
        joins = sum(self._around(state.board == colour_sign(state.to_play), False)) > 0
        return self._breathes(state) | (state.board == 0) & joins & (rules_of(state).suicide != 0)

    def _placed_after(self, state: GoState, is_pass: Array, is_out_of_turn: Array) -> Array:
        """Black's stones before White's first are a handicap. But where that was only presumed from
        the moves, two stones of a colour in a row later show that a position is being set up."""
        black, white = state.placed[:2] + ((jnp.arange(2) == state.to_play) & ~is_pass)
        follows_stone = jnp.abs(state.moves[0]) <= self.cells
        stands = ~(is_out_of_turn & follows_stone) | (state.origin == Origin.SET_UP)
        return jnp.stack([black, white, jnp.where(white == 0, black, stands * state.placed[2])])

    def _key(self, state: GoState, board: Array) -> Array:
        return jnp.sum(self._stone_keys(state, board), -1, keepdims=True, dtype=jnp.uint32)

    def _remembered(self, state: GoState, board: Array, is_pass: Array, restarts: Array) -> Array:
        """The keys once a move has made this board. Under simple ko a pass breaks a cycle."""
        ko, key = rules_of(state).ko, self._key(state, board)
        older = jnp.where(restarts | is_pass & (ko == Ko.SIMPLE), 0, state.keys[:, :-1])
        keys = jnp.hstack([key | _turn_key(state), older])
        return jnp.where(is_pass & (ko == Ko.POSITIONAL), state.keys, keys)

    def _eyes(self, state: GoState) -> Array:
        """The mover's: walled in by its safe stones, with too few opposing corners to be false."""
        board = colour_sign(state.to_play) * state.board
        walls = sum(self._around((board > 0) & (state.liberties > 1), True))
        intruders = sum(self._around(board < 0, False, CORNERS))
        is_inside = self._neighbours[1][: self.cells].all(-1)
        return (board == 0) & (walls == len(SIDES)) & (intruders <= is_inside)

    def _area(self, board: Array, is_wanted: ArrayLike) -> Array:
        """Stones, and empty cells that reach one colour only. A flood over a word a row."""
        bits = 1 << jnp.arange(self.width, dtype=jnp.uint32)
        grid = jnp.reshape(board, (self.height, self.width))
        words = jnp.sum(jnp.stack([grid > 0, grid < 0, grid == 0]) * bits, -1, dtype=jnp.uint32)

        def spread(carry: tuple[Array, Array]) -> tuple[Array, Array]:
            reached, rows = carry[0], jnp.pad(carry[0], ((0, 0), (1, 1)))
            further = reached | words[2] & (
                reached << 1 | reached >> 1 | rows[:, 2:] | rows[:, :-2]
            )
            return further, jnp.any(further != reached)

        start = (words[:2], jnp.asarray(is_wanted))
        black, white = jax.lax.while_loop(lambda c: c[1], spread, start)[0][..., None] & bits > 0
        return (black.astype(jnp.float32) - white).ravel()

    def _stone_keys(self, state: GoState, signs: Array) -> Array:
        """[2, cells]. A board's key is the sum of its stones' keys."""
        return jnp.asarray(self._cell_keys)[state.view] * signs.astype(jnp.int32).view(jnp.uint32)

    @cached_property
    def _cell_keys(self) -> np.ndarray:
        """[views, 2, cells]."""
        keys = np.random.default_rng(0).integers(2**32, size=(2, self.cells), dtype=np.uint32)
        return (keys & ~TURN_BIT)[:, self.cell_symmetries()].swapaxes(0, 1)

    @cached_property
    def _neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Two [actions, 4] tables: each neighbour's cell, and whether there is one."""
        action = np.arange(self.num_actions)[:, None]
        row, column = np.divmod(action, self.width) + np.array(SIDES).T[:, None]
        is_real = (row >= 0) & (row < self.height) & (column >= 0) & (column < self.width)
        is_real &= action < self.cells
        return is_real * (row * self.width + column), is_real


def _turn_key(state: GoState) -> Array:
    """For the position after the next move."""
    return TURN_BIT * ((rules_of(state).ko != Ko.POSITIONAL) & (state.to_play == BLACK))


def _without_repeats(labels: list[Array]) -> list[Array]:
    """0 in place of a label that the same cell has in an earlier array."""
    kept: list[Array] = []
    for label in labels:
        for earlier in kept:
            label = jnp.where(label == earlier, 0, label)
        kept.append(label)
    return kept
