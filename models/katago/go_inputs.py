"""What KataGo's networks see of Go: its version 7 inputs."""

import re

import jax
import jax.numpy as jnp
from jax import Array

from ...engine.compiler.compiling import in_one_kernel
from ...engine.games import Go, State, colour_sign
from ...engine.games.go.rule_sets import Ko, Scoring, Tax
from ...engine.games.go.state import REMEMBERED_MOVES, GoState, earlier_boards, has_button, rules_of
from .go_planes import BOARDS, SUICIDE, read_planes
from .inputs import SCALARS, GameInputs, Inputs, as_bits

FIRST_MOVE_PLANE = 9
KOMI_SCALE, KOMI_BEYOND_AREA = 20, 20


def _inputs_of(game: Go, assumes_suicide: bool, states: State, wanted: Array) -> Inputs:
    (planes, scalars), boards, notes = in_one_kernel(
        lambda _, states: jax.vmap(lambda state: _of_one(game, state))(states), (), states
    )
    notes = notes.at[:, SUICIDE].set(1) if assumes_suicide else notes
    planes |= read_planes(boards, notes, wanted)
    return Inputs(planes.reshape(-1, game.height, game.width), scalars)


def _of_one(game: Go, state: GoState) -> tuple[Inputs, Array, Array]:
    """All but the planes that take reading, and what `read_planes` needs for those."""
    sign, rules, moves = colour_sign(state.to_play), rules_of(state), _visible_moves(game, state)
    planes = {1: sign * state.board > 0, 2: sign * state.board < 0, 6: game.ko_bans(state)}
    planes |= {2 + count: state.liberties == count for count in (1, 2, 3)}
    labels = jnp.arange(game.cells) + 1
    planes |= {FIRST_MOVE_PLANE + age: labels == move for age, move in enumerate(moves)}

    boards, kos = [state.board], [jnp.maximum(sign * state.kos[0], 0)]
    for age, board in enumerate(earlier_boards(state), 1):
        boards.append(jnp.where(moves[age - 1] > 0, board, boards[-1]))
        kos.append(jnp.where(moves[age - 1] > 0, jnp.abs(state.kos[age]), kos[-1]))

    is_area, has_superko = rules.scoring == Scoring.AREA, rules.ko != Ko.SIMPLE
    most = game.cells + KOMI_BEYOND_AREA
    komi = jnp.clip(-sign * game.territory.area_komi(state), -most, most)
    scalars = {
        **{age: move == game.cells + 1 for age, move in enumerate(moves)},
        5: komi / KOMI_SCALE,
        6: has_superko,
        7: has_superko * jnp.where(rules.ko == Ko.POSITIONAL, 0.5, -0.5),
        8: rules.suicide,
        9: ~is_area,
        10: rules.tax != Tax.NONE,
        11: rules.tax == Tax.ALL,
        14: state.passes > 0,
        17: has_button(state),
        # A triangular wave, which rises through each komi that allows a draw.
        18: is_area * (0.5 - jnp.abs((komi - game.cells % 2 + 0.5) % 2 - 1)),
    }
    listed = jnp.array([scalars.get(index, 0) for index in range(SCALARS)], jnp.float32)
    notes = jnp.array([*kos, rules.suicide, is_area, rules.tax], jnp.int32)
    seen = (sign * jnp.stack(boards)).reshape(BOARDS, game.height, game.width)
    return Inputs(as_bits(planes), listed), seen.astype(jnp.int32), notes


def _visible_moves(game: Go, state: GoState) -> list[Array]:
    """Action + 1 of the last moves, newest first, or 0.

    History stops at a move out of turn and at two passes. After a pass that is not to count, the
    network must not think that a second would end the game, so it sees none.
    """
    passing, sign = game.cells + 1, colour_sign(state.to_play)
    moves = [sign * state.moves[age] * (1 if age % 2 else -1) for age in range(REMEMBERED_MOVES)]
    # The pass that took the button ends nothing, so it is never hidden.
    holder = sign * state.button * (state.passes < 2)
    took_button = [
        (move == passing) & (older != passing) & (holder == (1 if age % 2 else -1))
        for age, (move, older) in enumerate(zip(moves, [*moves[1:], 0], strict=True))
    ]
    is_seen, visible = (moves[0] != passing) | (state.passes > 0) | took_button[0], []
    for age, move in enumerate(moves):
        is_seen &= move > 0
        if age:
            is_seen &= (move != passing) | (moves[age - 1] != passing) | took_button[age]
        visible.append(move * is_seen)
    return visible


def _may_be_void(state: GoState) -> Array:
    rules = rules_of(state)
    return jnp.logical_or(rules.ko == Ko.SIMPLE, rules.scoring == Scoring.TERRITORY)


TITLES = re.compile(r"(g1\d\de?|kata1|kata9x9)\b")
INPUTS = GameInputs(
    Go, TITLES, _inputs_of, True, Go.cell_symmetries, _may_be_void, takes_advantage=True
)
