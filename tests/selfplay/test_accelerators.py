"""What can be checked of GPUs and TPUs without one."""

import inspect
import re

import jax
import numpy as np
import pytest
from support import SMALL_BOARD, figures_of, run_plyzero, tiny_model

from plyzero.engine.records.formats import read_records
from plyzero.engine.search import batching
from plyzero.engine.search.selection import Selection
from plyzero.engine.support import batches
from plyzero.engine.support.devices import local_mesh
from plyzero.models import optimiser, training
from plyzero.models.backends.xla import Computation, Execution
from plyzero.models.resnet.losses import FOR_GAMES, Examples
from plyzero.models.resnet.model import Model
from plyzero.selfplay.play import lanes as play_lanes
from plyzero.selfplay.play import moves

GAME, RULE = SMALL_BOARD, Selection(1.5, 0.2, 1.0)
EXECUTION = Execution("convolution", "bfloat16", chunk=0)


def evaluator():
    return tiny_model().evaluator(EXECUTION)


def search_program():
    """A search keeps its tree on the CPU, so only its network goes to an accelerator."""

    def program(evaluator, states):
        return bare(batching._evaluate)(GAME, evaluator, states, None, np.uint32(0))

    return program, (evaluator(), batches.repeat(GAME.start(), 16))


def selfplay_program():
    def program(tree, lanes, starts, evaluator):
        tuning = moves.Tuning(8, RULE)
        plan, games = (
            play_lanes.Plan(local_mesh(), GAME, "gumbel", 8),
            play_lanes.InPlay(tree, lanes),
        )
        seeds, recipe = np.zeros((2, 8), np.uint32), play_lanes.Recipe(evaluator, tuning, 0.9, 16)
        return bare(play_lanes.play_moves)(plan, games, starts, seeds, recipe)

    flags, counts = np.ones(8, bool), np.zeros(8, np.int32)
    lanes = play_lanes.Lanes(flags, flags, *[counts] * 4)
    starts = play_lanes.Starts(flags, flags, counts, np.zeros(8), batches.repeat(GAME.start(), 8))
    return program, (
        moves.allocate_trees(local_mesh(), GAME, 8, 24, RULE, ""),
        lanes,
        starts,
        evaluator(),
    )


def training_program():
    def program(state, examples):
        network = Computation(tiny_model().network, EXECUTION)
        given = (state, examples, jax.numpy.zeros(8, int), optimiser.Constants(0.01, 4, 0.02, 0.99))
        return bare(training.updates)(local_mesh(), network, GAME, 4, FOR_GAMES, *given)

    targets = np.zeros((8, 16), np.float16)
    examples = Examples(batches.repeat(GAME.start(), 8), targets, np.zeros(8, np.float32), targets)
    return program, (training.Trainer(tiny_model(), training.TrainingConfig()).state, examples)


def bare(function):
    """Without the CPU's compiler options."""
    return inspect.unwrap(function)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
@pytest.mark.parametrize("make", [search_program, selfplay_program, training_program])
def test_programs_lower_with_no_host_callback(make, platform, monkeypatch):
    program, arguments = make()
    monkeypatch.setattr(jax, "default_backend", lambda: platform)
    exported = jax.export.export(jax.jit(program), platforms=[platform])(*arguments)
    text = exported.mlir_module()
    assert exported.platforms == (platform,)
    assert "stablehlo.convolution" in text
    assert not re.search(r"custom_call @\w*callback|stablehlo\.(send|recv|infeed|outfeed)", text)


def test_four_devices_give_the_result_of_one(tmp_path):
    tiny_model().save(start := tmp_path / "start.safetensors")
    moves, weights = {}, {}
    for devices in (1, 4):
        env, shared = {"JAX_NUM_CPU_DEVICES": str(devices)}, ("--model", start, "--seed", 1)
        games, out = tmp_path / f"{devices}.games", tmp_path / f"{devices}.safetensors"
        play = ("--boardsize", 4, "--games", 24, "--parallel-games", 8, "--simulations", 4)
        figures_of("selfplay", games, *play, *shared, run=run_plyzero, env=env)
        fit = ("--out", out, "--steps", 6, "--batch-size", 16)
        figures_of("train", tmp_path / "1.games", *fit, *shared, run=run_plyzero, env=env)
        moves[devices] = [record.moves for record in read_records(games)]
        weights[devices] = Model.load(out, GAME).params
    assert len(moves[1]) == 24
    assert moves[1] == moves[4]
    change = weights[1]["stem"]["kernel"] - tiny_model().params["stem"]["kernel"]
    assert np.abs(change).max() > 5e-4
    for params in weights.values():
        # A bias on every move's logit changes nothing, so Adam follows only its rounding errors.
        params["move_output"]["bias"][0] = 0
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=2e-5), weights[1], weights[4])
