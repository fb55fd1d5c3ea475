"""What XLA makes of self-play and training. None of it shows in any result, only in the speed."""

import re
from functools import cache

import jax
import numpy as np
import pytest
from support.h100 import compiled_for_h100, steps_of

from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.support import batches
from plyzero.engine.support.devices import local_mesh
from plyzero.models import training
from plyzero.models.backends.xla import Computation, Execution
from plyzero.models.resnet.architecture import Architecture
from plyzero.models.resnet.losses import Examples
from plyzero.models.resnet.model import Model
from plyzero.selfplay.play.lanes import play_moves
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

GAMES, BLOCKS, CHANNELS = 256, 3, 64
HEX = make_game("hex", "11")
EXECUTION = Execution("convolution", "bfloat16")


@cache
def model():
    return Model.random(HEX, Architecture(BLOCKS, CHANNELS))


@cache
def self_play(name):
    """All steps, those of one simulation, and the nodes in all trees."""
    game = HEX if name == "hex" else make_game(name)
    evaluator = model().evaluator(EXECUTION) if name == "hex" else ConstantEvaluator()
    games = SelfPlay(Position.start(game), SelfPlayConfig(64, parallel_games=GAMES), 0)
    arguments = games._arguments(np.zeros((2, GAMES), np.uint32), evaluator)
    steps = steps_of(compiled_for_h100(play_moves, *arguments, static=1, donate=1))
    (loop,) = [step for step in steps if '"known_trip_count":{"n":"64"}' in step.text]
    return steps, [step for step in steps if loop in step.loops], games._games.tree.parent.size


@cache
def updates():
    targets = np.zeros((2 * GAMES, HEX.num_actions), np.float16)
    values, states = np.zeros(2 * GAMES, np.float32), batches.repeat(HEX.start(), 2 * GAMES)
    trainer = training.Trainer(model(), training.TrainingConfig(sparsity=0.15))
    weights, constants = trainer._terms(0)
    static = (local_mesh(), Computation(model().network, EXECUTION), HEX, GAMES)
    batch = (Examples(states, targets, values, targets), values.astype(int))
    arguments = (*static, weights, trainer.state, *batch, constants)
    return steps_of(compiled_for_h100(training.updates, *arguments, static=4))


def convolutions(steps):
    """cuDNN's forward calls: their operands (input, kernel, bias, residual), and any ReLU."""
    pattern = r'custom-call\((.*?)\), .*"__cudnn\$conv\w*Forward"'
    found = [(re.search(pattern, step.text), '"kRelu"' in step.text) for step in steps]
    return [(call[1].split(", "), has_relu) for call, has_relu in found if call]


@pytest.mark.parametrize("name", ["hex", "go", "gomoku", "chess"])
def test_self_play_updates_its_trees_in_place(name):
    """Arrays with one number for a node are small, and may be copied."""
    steps, _, nodes = self_play(name)
    in_tree = [step for step in steps if f"[{GAMES},{nodes // GAMES}," in step.result]
    in_place = [step for step in in_tree if step.opcode == "while" or " scatter(" in step.text]
    assert len(in_place) > 4
    assert [step.text for step in in_tree if step not in in_place and step.size > 2 * nodes] == []


@pytest.mark.parametrize(("name", "loops"), [("hex", 2), ("go", 2), ("gomoku", 3), ("chess", 1)])
def test_few_loops_wait_for_the_host(name, loops):
    """One for proofs, and those of the rules. Neither a descent nor a backup is among them."""
    assert sum(step.waits_for_the_host for step in self_play(name)[1]) == loops


@pytest.mark.parametrize(("name", "loops"), [("renju", 1), ("caro", 0)])
def test_forbidden_points_take_one_loop_and_closed_fives_none(name, loops):
    game = make_game(name)

    def rules(state, action):
        return game.tactics(after := game.step(state, action)), after

    arguments = batches.repeat(game.start(), GAMES), np.zeros(GAMES, np.int32)
    steps = steps_of(compiled_for_h100(lambda *batch: jax.vmap(rules)(*batch), *arguments))
    assert sum(step.waits_for_the_host for step in steps) == loops


def test_convolutions_take_in_their_bias_and_their_residual_or_relu():
    simulation = self_play("hex")[1]
    stem, block = [(3, False)], [(3, True), (4, False)]
    found = [(len(operands), has_relu) for operands, has_relu in convolutions(simulation)]
    assert found == stem + BLOCKS * block
    # One pass is left in each block: the ReLU of the trunk, which the residual needs as it was.
    trunk = f"bf16[{GAMES},11,11,{CHANNELS}]"
    assert sum(trunk in step.result and step.opcode == "fusion" for step in simulation) == BLOCKS


def test_weights_reach_the_convolutions_as_they_were_given():
    steps, simulation, _ = self_play("hex")
    kernels = [step for step in steps if re.search(rf"\[{CHANNELS},(3,3|9),", step.result)]
    assert {step.opcode for step in kernels} == {"while"}  # which only carries them
    for (_, kernel, bias, *_), _ in convolutions(simulation):
        assert kernel.startswith("%get-tuple-element") and bias.startswith("%get-tuple-element")


def test_training_fuses_biases_and_residuals_and_waits_only_for_its_inputs():
    """The gradient needs each layer as it was before its ReLU."""
    assert [len(operands) for operands, _ in convolutions(updates())] == [3] + BLOCKS * [3, 4]
    assert sum(step.waits_for_the_host for step in updates()) == 1
    assert not [step.text for step in updates() if step.is_copy and step.size >= GAMES * 121 * 13]
