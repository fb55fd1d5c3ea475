"""Integers are an optimisation: the shipped Hex network, whose trunk spikes, must not notice."""

from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from plyzero.engine.errors import InputError
from plyzero.engine.games import Hex
from plyzero.engine.position import Position
from plyzero.engine.search.batching import evaluate
from plyzero.engine.support import batches
from plyzero.models.backends.passes import EXACT_NATIVE, NATIVE
from plyzero.models.catalogue import load_model
from plyzero.selfplay.play.openings import draw_openings

GAME = Hex(11, 11)
BATCH = 128


@cache
def shipped():
    return load_model(None, GAME)


def opinions(params, in_integers, count=1):
    evaluator = replace(shipped(), params=params).evaluator(NATIVE if in_integers else EXACT_NATIVE)
    assert (evaluator.execution.precision == "int16") == in_integers
    draws = (
        draw_openings(Position.start(GAME), 0, 30, BATCH, np.random.default_rng(seed))
        for seed in range(count)
    )
    return batches.concatenate([evaluate(GAME, evaluator, each.states) for each in draws])


def assert_agree(params, count=1):
    rounded, exact = (opinions(params, in_integers, count) for in_integers in (True, False))
    points = 50 * np.abs(rounded.value - exact.value)
    assert points.mean() < 0.5 and points.max() < 2
    assert np.abs(rounded.logits - exact.logits).mean() < 0.02


def test_win_rates_stay_near_those_of_floats():
    assert_agree(shipped().params, count=6)


@pytest.mark.parametrize("bias", [-1000, 1000])
@pytest.mark.parametrize("layer", ["stem", "block2/first", "block8/second"])
def test_one_dead_or_huge_channel_does_not_set_the_scale_of_the_rest(layer, bias):
    group = params = deepcopy(shipped().params)
    for name in layer.split("/"):
        group = group[name]
    group["bias"][0] = bias
    assert_agree(params)


def test_a_channel_in_other_units_changes_nothing():
    block = (params := deepcopy(shipped().params))["block1"]
    for channel, factor in ((3, 1e4), (5, 1e-4), (7, 0)):
        block["first"]["kernel"][..., channel] *= factor
        block["first"]["bias"][channel] *= factor
        block["second"]["kernel"][:, channel] /= factor or 1
    assert_agree(params)


def test_an_overflow_is_not_hidden():
    params = deepcopy(shipped().params)
    for block in (group for name, group in params.items() if name.startswith("block")):
        for layer in block.values():
            layer["kernel"] *= 30
    with pytest.raises(InputError, match="not finite"):
        opinions(params, True)
