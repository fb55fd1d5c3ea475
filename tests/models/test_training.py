from dataclasses import replace

import jax
import numpy as np
import pytest
from support import SMALL_BOARD, position_of, tiny_model

from plyzero.engine.games import Go
from plyzero.engine.support import batches
from plyzero.models import training
from plyzero.models.backends.xla import Computation, Execution
from plyzero.models.optimiser import HIDDEN_IN_HEADS, gains_of
from plyzero.models.resnet.losses import Examples, LossWeights, density, loss, transformed
from plyzero.models.resnet.model import Model
from plyzero.models.resnet.network import inputs_of
from plyzero.models.training import DivergenceError, Trainer, TrainingConfig

CONFIG = TrainingConfig(batch_size=16)
POSITION = position_of(SMALL_BOARD, "b1", "a3")


def examples(value=0.5):
    policy = (np.arange(16) == 6).astype(np.float16)
    action_values = np.where(np.arange(16) == 2, -0.75, np.nan).astype(np.float16)
    return batches.stack([Examples(POSITION.state, policy, np.float32(value), action_values)] * 16)


def test_all_three_heads_learn():
    trainer, random = Trainer(tiny_model(), CONFIG), np.random.default_rng(0)
    first = trainer.train([(SMALL_BOARD, examples())], random, progress=0)
    trainer.train([(SMALL_BOARD, examples())] * 150, random, progress=0)
    last = trainer.train([(SMALL_BOARD, examples())], random, progress=1)
    for name in ("policy_loss", "value_loss", "q_loss"):
        assert last[name] < first[name] / 5
    assert last["policy_accuracy"] == 1


def test_heads_whose_units_are_all_off_come_back():
    model = replace(tiny_model(), params=dict(tiny_model().params))  # other tests share it
    for name in HIDDEN_IN_HEADS:
        model.params[name] = jax.tree.map(lambda array: 0.1 * array, model.params[name])
        model.params[name]["bias"] -= 0.5
    trainer, random = Trainer(model, CONFIG), np.random.default_rng(0)
    lost = position_of(SMALL_BOARD, "a1", "c3")  # not symmetric, so that its policy is one move
    other = examples(-0.5)._replace(states=batches.repeat(lost.state, 16))
    both = batches.take(batches.concatenate([examples(), other]), slice(8, 24))
    assert trainer.train([(SMALL_BOARD, both)] * 20, random, 0)["value_loss"] >= 0.25
    trainer.train([(SMALL_BOARD, both)] * 400, random, 0)
    last = trainer.train([(SMALL_BOARD, both)], random, 0)
    assert last["value_loss"] < 0.05 and last["policy_accuracy"] == 1


def test_sparsity_leaves_fewer_units_active_and_still_learns():
    def trained(sparsity):
        trainer = Trainer(tiny_model(), replace(CONFIG, sparsity=sparsity))
        trainer.train([(SMALL_BOARD, examples())] * 150, np.random.default_rng(0), 0)
        losses = trainer.train([(SMALL_BOARD, examples())], np.random.default_rng(0), 0)
        model, inputs = trainer.model(), inputs_of(SMALL_BOARD, examples().states)
        Computation(model.network).apply(model.params, inputs, seen := {})
        return np.mean(seen["block0/second"] > 0), losses["policy_accuracy"]

    (dense, _), (sparse, accuracy) = trained(0), trained(0.5)
    assert sparse < dense / 2 and accuracy == 1


@pytest.mark.parametrize(("mean", "share"), [(0, 0.5), (-0.52, 0.3), (-1.28, 0.1)])
def test_density_counts_the_active_units_and_outliers_cannot_lower_it(mean, share):
    units = np.random.default_rng(0).normal(mean, size=(1, 18, 9, 64)).astype(np.float32)
    plain = float(density(units))
    assert plain == pytest.approx(share, abs=0.05)
    assert density(units / 100) == pytest.approx(plain, abs=1e-4)
    for factor in (3, 1000):
        for are_outliers in (units > 1, (units > 0) & (np.arange(64) == 0)):
            assert density(np.where(are_outliers, factor * units, units)) > plain
        # Those below zero draw it towards half of the other units.
        are_outliers = units < mean - 2
        floor = min(plain, (1 - are_outliers.mean()) / 2)
        assert density(np.where(are_outliers, factor * units, units)) > floor


@pytest.mark.parametrize("threads", [2, 5])
def test_threads_give_the_update_of_one(threads, monkeypatch):
    def trained(count):
        monkeypatch.setattr(training, "thread_count", lambda: count)
        trainer, batch = Trainer(tiny_model(), replace(CONFIG, learning_rate=0.04)), examples()
        batch = batch._replace(value=np.linspace(-1, 0.5, 16, dtype=np.float32))
        losses = trainer.train([(SMALL_BOARD, batch)] * 3, np.random.default_rng(0), progress=0)
        return losses, trainer.model().params["block0"]["first"]["kernel"]

    (losses, kernel), (shared_losses, shared_kernel) = trained(1), trained(threads)
    assert shared_losses == pytest.approx(losses, rel=1e-4)
    assert np.abs(kernel - tiny_model().params["block0"]["first"]["kernel"]).max() > 2e-4
    np.testing.assert_allclose(shared_kernel, kernel, atol=2e-5)


def test_the_lead_is_learned_from_the_sum_of_the_ownership():
    game = Go(5, 5)
    model, moves = Model.random(game, tiny_model().architecture), np.zeros(26, np.float16)
    network = Computation(model.network)
    row = Examples(game.start(), moves, np.float32(0), moves)
    found = model.evaluator(Execution())(game, batches.stack([row.states]), None).ownership[0]

    def lead_loss(errors):
        rows = batches.stack([row._replace(ownership=found + errors)])
        given = (model.params, network, game, rows)
        return loss(*given, LossWeights(0, 0, 0, 1))[0] - loss(*given, LossWeights(0, 0, 0, 0))[0]

    # Five points are one side of the board.
    assert lead_loss(np.full(25, 0.2)) == pytest.approx(1, abs=1e-3)
    assert lead_loss(np.linspace(-0.4, 0.4, 25)) == pytest.approx(0, abs=1e-3)
    assert lead_loss(np.full(25, np.nan)) == 0


def test_targets_turn_with_the_board():
    turned = transformed(SMALL_BOARD, examples(), np.arange(16) % 2)
    assert turned.policy.argmax(1)[:2].tolist() == [6, 9]
    assert np.nanargmin(turned.action_values, 1)[:2].tolist() == [2, 13]
    assert np.argmax(turned.states.labels, 1)[:2].tolist() == [1, 14]


def test_divergence_leaves_the_weights_alone():
    trainer = Trainer(tiny_model(), CONFIG)
    with pytest.raises(DivergenceError):
        trainer.train([(SMALL_BOARD, examples(np.nan))], np.random.default_rng(0), progress=0)
    jax.tree.map(np.testing.assert_array_equal, trainer.model().params, tiny_model().params)


def test_the_rate_cools_down_to_a_tenth():
    trainer = Trainer(tiny_model(), replace(CONFIG, learning_rate=1.0, cool_down=0.5))
    assert [trainer.rate_at(share) for share in (0, 0.5, 0.75, 1, 2)] == [1, 1, 0.5, 0.1, 0.1]


@pytest.mark.parametrize("factor", [1, 5])
def test_kernels_do_not_fill_with_noise_and_large_ones_keep_their_size(factor):
    def gains(model):
        block = model.params["block0"]
        return gains_of(np.stack([block[name]["kernel"] for name in ("first", "second")]))

    model = tiny_model()
    block = jax.tree.map(lambda array: factor * array, model.params["block0"])
    model = replace(model, params=model.params | {"block0": block})
    config = replace(CONFIG, learning_rate=0.05, adam_rate_factor=0.1, weight_averaging=0)
    trainer, random = Trainer(model, config), np.random.default_rng(0)
    trainer.train([(SMALL_BOARD, examples())], random, progress=0)
    assert np.all(gains(trainer.model()) > 0.95 * gains(model))
    noise = [(SMALL_BOARD, examples(value)) for value in random.uniform(-1, 1, 200)]
    trainer.train(noise, random, progress=0)
    assert np.all(gains(trainer.model()) < 1.001 * np.maximum(gains(model), [1, 0.5]))
