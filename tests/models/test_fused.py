"""What the fused kernel is given, and what its failure costs. tests/h100 has the kernel itself."""

import logging
import sys
from dataclasses import replace
from functools import partial
from itertools import product
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from plyzero.engine.games import make_game
from plyzero.models.backends import tuning
from plyzero.models.backends.pallas import fused, trial
from plyzero.models.backends.pallas.fused import FUSED, THE_REST, FusedPass
from plyzero.models.backends.pallas.plan import WIDTHS, plan_for
from plyzero.models.backends.pallas.runs import Run, runs_in, with_runs
from plyzero.models.backends.xla import XlaPass
from plyzero.models.catalogue import load_model
from plyzero.models.layers import RELU, Activation, Module, Part, residual

RUN = Run(64, True)
PLAN = RUN.plan(1, 2, 2)
PLANES = {"planes": np.random.default_rng(0).standard_normal((1, 2, 2, 64), np.float32)}


@pytest.fixture
def card(monkeypatch, tmp_path, caplog):
    """Pretends to be a Hopper. It is called with the code that stands in for the trial."""
    monkeypatch.setenv("PLYZERO_CACHE", str(tmp_path))
    monkeypatch.setenv("PLYZERO_NATIVE", "0")
    monkeypatch.setattr(fused, "has_wgmma", lambda: True)
    monkeypatch.setattr(fused.log, "handlers", [caplog.handler])
    monkeypatch.setattr(fused.log, "propagate", False)
    monkeypatch.setattr(tuning, "fastest_through_xla", lambda *_: THE_REST)
    monkeypatch.setattr(tuning, "ACCELERATOR_BATCH", 1)
    monkeypatch.setattr(tuning, "BOARD_SIDE", 2)

    def start(code=None):
        tuning._faster_with_fusion.cache_clear()
        monkeypatch.setattr(fused, "troubles", [])
        if code:
            monkeypatch.setattr(fused, "TRIAL", [sys.executable, "-c", code])

    yield start
    tuning._faster_with_fusion.cache_clear()


def only_line(caplog):
    (record,) = (each for each in caplog.records if each.levelno >= logging.WARNING)
    assert "\n" not in record.message and not record.exc_info
    return record.message


def test_every_board_to_19x19_has_a_plan():
    for channels, batch, rows, columns in product(WIDTHS, (1, 200, 16384), *[range(1, 20)] * 2):
        assert plan_for(channels, False, batch, rows, columns)
    assert RUN.plan(1, 20, 20) is None


def test_a_small_batch_is_spread_and_a_large_one_shares_its_weights():
    plans = (RUN.plan(batch, 11, 11) for batch in (64, 4096))
    assert [(plan.boards, plan.parts) for plan in plans] == [(1, 2), (4, 1)]


def test_blocks_that_it_cannot_take_divide_the_runs():
    network, params = trial.sample(RUN, 4)
    read, *blocks = network.parts[0].layers
    layer = blocks[0].branches[1][1]
    strangers = [
        residual(Activation("mish"), layer, RELU, layer),
        residual(RELU, layer, RELU, replace(layer, side=1, hexagonal=False)),
        residual(RELU, layer),
        replace(blocks[1], branches=((), blocks[1].branches[1][1:], blocks[1].branches[2])),
    ]
    trunk = Part("trunk", (read, *blocks[:3], *strangers, blocks[3]))
    divided, packed = with_runs(replace(network, parts=(trunk,)), params)
    assert divided.parts[0].layers == (read, Module("run 1", RUN), *strangers, Module("run 6", RUN))
    assert [packed[name]["pools"].tolist() for name in ("run 1", "run 6")] == [[0, 1, 0], [1]]
    assert not runs_in(trial.sample(Run(32, True), 2)[0])


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import sys; sys.exit('noise\\nits results differ')", "its results differ"),
        ("import os; os._exit(139)", "exit status 139"),
        ("import time; time.sleep(60)", "did not end"),
        (None, "Error"),  # the real trial, on a CPU
    ],
)
def test_a_failed_trial_costs_one_line(card, monkeypatch, caplog, code, reason):
    card(code)
    if reason == "did not end":
        monkeypatch.setattr(fused, "TRIAL_SECONDS", 1)
    assert tuning.fastest_execution("hexagonal", 64) == THE_REST
    assert tuning.fastest_execution("square", 128) == THE_REST
    network, params = trial.sample(RUN, 1)
    found, expected = (
        jax.jit(lambda forward: forward(PLANES)["trunk"])(forward)
        for forward in (FusedPass.of(network, params), XlaPass.of(network, params, THE_REST))
    )
    assert np.array_equal(found, expected)
    assert reason in only_line(caplog)


def test_a_pass_is_remembered_for_its_shape_and_a_busy_card_is_not(card):
    card("raise MemoryError")
    assert not fused.works(PLAN)
    card("pass")
    assert fused.works(PLAN)
    card("raise MemoryError")
    assert [fused.works(plan) for plan in (PLAN, RUN.plan(1, 3, 3), PLAN)] == [True, False, True]


@pytest.mark.parametrize("result", [0.0, np.nan])
def test_the_trial_rejects_a_wrong_result(monkeypatch, result):
    kernel = SimpleNamespace(through_blocks=lambda plan, weights, boards: boards + result)
    monkeypatch.setitem(sys.modules, f"{fused.__package__}.kernel", kernel)
    with pytest.raises(ArithmeticError, match="differ from XLA's"):
        trial.check(PLAN, 2)


@pytest.mark.parametrize(
    ("apply", "reason"),
    [(lambda *given: given[-1], "differ"), (lambda *_: jax.renamed, "AttributeError")],
)
def test_a_failure_while_it_is_timed_costs_one_line(card, monkeypatch, caplog, apply, reason):
    card("pass")
    monkeypatch.setattr(Run, "apply", apply)
    assert tuning.fastest_execution("hexagonal", 64) == THE_REST
    assert reason in only_line(caplog)


@pytest.mark.parametrize("winner", [FUSED, THE_REST])
def test_the_faster_form_plays_and_xla_trains(card, monkeypatch, winner):
    def unit(execution):
        return np.ones(1)

    card("pass")
    monkeypatch.setattr(tuning, "_trunk_call", lambda forward, _: partial(unit, forward.execution))
    monkeypatch.setattr(tuning, "calls_per_second", lambda call, _: 1 + (winner in call.args))
    monkeypatch.setattr(tuning, "on_cpu", lambda: False)
    game = make_game("hex")
    assert load_model("hex", game).evaluator().execution == winner
    assert tuning.training_execution(game, 64) == THE_REST
    card("pass")
    monkeypatch.setattr(tuning, "calls_per_second", None)
    assert tuning.fastest_execution("hexagonal", 64) == winner


def test_other_devices_are_not_offered_it():
    assert FUSED not in tuning.forms_for_playing() and not fused.works(PLAN)
