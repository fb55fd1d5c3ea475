"""The ladders among our networks' inputs, against ladders that are read move by move."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from support import jitted, position_of

from plyzero.engine.games import BLACK, WHITE, Go
from plyzero.engine.games.go import counting
from plyzero.engine.games.go.chains import POINTS
from plyzero.engine.games.go.ladders import (
    LADDERED,
    STACK_SIZES,
    STARTS_LADDER,
    Stack,
    mark_ladders,
)
from plyzero.engine.games.go.rule_sets import rules_named
from plyzero.models.backends.xla import Computation
from plyzero.models.resnet.architecture import Architecture
from plyzero.models.resnet.model import Model, nested_params
from plyzero.models.resnet.network import array_shapes, describe

BOARD = Go(19, 19)
CAUGHT, STARTS = 16, 17


@jax.jit
def planes_with(state, action, colour, mover, symmetry):
    state = BOARD.with_turn(BOARD.step(BOARD.with_turn(state, colour), action), mover)
    state = BOARD.transform(state, symmetry)
    return state.board, BOARD.observe(state).planes


def read(stones, attacker):
    marks, stack = [0] * POINTS, Stack(*([0] * size for size in STACK_SIZES))
    mark_ladders(counting._work_on(stones), stack, marks, attacker, len(stones))
    return np.array(marks)[counting.points_of(stones)]


@pytest.mark.parametrize(
    ("black", "white"), [("D4", "C4 D3 E3"), ("D4 E4", "C4 D3 E3 D5 F4")], ids=["free", "in atari"]
)
def test_a_stone_anywhere_breaks_a_ladder_or_not_as_reading_says(black, white):
    state, verdicts, wrong = position_of(BOARD, black, white).state, [], []
    # Each point of the band around the ladder, from its fourth step to the far edge.
    band = [19 * (18 - row) + column for row in range(7, 19) for column in range(7, 19)]
    for number, action in enumerate(a for a in band if abs(18 - a // 19 - a % 19) <= 4):
        for colour in (BLACK, WHITE):
            mover = number % 3 % 2
            board, planes = jax.device_get(planes_with(state, action, colour, mover, number % 8))
            stones = board.reshape(19, 19)
            marks, runner = read(stones, 1 - 2 * mover), stones > 0
            is_right = np.array_equal(planes[..., CAUGHT][runner], marks[runner] & LADDERED > 0)
            is_right &= np.array_equal(planes[..., STARTS], marks & STARTS_LADDER > 0)
            wrong += [(BOARD.format_move(state, action), colour)] * (not is_right)
            verdicts.append(planes[..., CAUGHT].any())
    # In the far corner the stone is itself short of liberties, which takes reading.
    assert {cell for cell, _ in wrong} <= {"R19", "S19", "T19", "T18"}
    assert 50 < verdicts.count(False) < 90


def test_two_eyes_and_a_chain_that_can_capture_are_not_caught():
    position = position_of(BOARD, "A2 B2 C2 D2 D1 B1 K10 L11 M10", "A3 B3 C3 D3 E2 E1 J10 K9 L10")
    planes = np.asarray(jitted(BOARD.observe)(position.with_turn(WHITE).state).planes)
    caught = np.flatnonzero(planes[..., CAUGHT]).tolist()
    assert not {"B1", "K10"} & set(map(position.format, caught))


def test_weights_from_before_these_inputs_ignore_them(tmp_path):
    old = replace(BOARD.encoding, input_planes=16, scalar_inputs=5)
    random, shape = np.random.default_rng(0), Architecture(blocks=2, channels=8)
    arrays = {
        name: random.normal(0, 0.2, size).astype(np.float32)
        for name, size in array_shapes(old, shape).items()
    }
    Model(BOARD, shape, nested_params(arrays)).save(path := tmp_path / "old.safetensors")
    model = Model.load(path, BOARD)
    position = position_of(BOARD, "D4", "C4 D3 E3").with_rules(rules_named("ancient-territory"))
    planes, scalars = jitted(BOARD.observe)(position.play_text("Q4").with_turn(WHITE).state)
    assert planes[..., CAUGHT].any() and planes[..., STARTS].any() and scalars[5:].any()
    execution = model.for_training(BOARD).execution
    before = jax.jit(Computation(describe(old, shape), execution).apply)(
        nested_params(arrays), {"planes": planes[None, ..., :16], "scalars": scalars[None, :5]}
    )
    after = jax.jit(Computation(model.network, execution).apply)(
        model.params, {"planes": planes[None], "scalars": scalars[None]}
    )
    for name, output in before.items():
        np.testing.assert_allclose(after[name], output, atol=1e-4)
