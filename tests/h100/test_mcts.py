"""The public search with a user's function."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support.h100 import compiled_for_h100, steps_of

from plyzero.engine.games import make_game
from plyzero.engine.search.mcts import GumbelRoot, PuctRoot, search
from plyzero.engine.support import batches

TREES, SIMULATIONS = 256, 40
GAME = make_game("connect4")


def evaluate(weights, states):
    outputs = states.board.astype(jnp.float32) @ weights
    return outputs[:, 1:], jnp.tanh(outputs[:, 0])


@pytest.mark.parametrize(("root", "leaves"), [(GumbelRoot(), 1), (PuctRoot(), 4)])
def test_it_calls_no_code_for_a_cpu_and_copies_no_tree_in_its_loop(root, leaves):
    def program(weights, seed, states):
        key = jax.random.key(seed)
        return search(GAME, evaluate, weights, key, states, SIMULATIONS, root, leaves=leaves)[:6]

    arguments = (np.zeros((42, 8), np.float32), 0, batches.repeat(GAME.start(), TREES))
    steps = steps_of(compiled_for_h100(program, *arguments))
    assert not [step for step in steps if "plyzero_" in step.text and step.opcode == "custom-call"]
    in_tree = [s for s in steps if s.loops and f"[{TREES},{SIMULATIONS + 2}," in s.result]
    assert in_tree and not [step.text for step in in_tree if step.opcode == "copy"]
    if leaves == 1:  # only the proofs' loop
        assert sum(step.waits_for_the_host for step in steps) == 1
