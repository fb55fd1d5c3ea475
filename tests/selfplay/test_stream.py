from dataclasses import dataclass, replace

import jax
import numpy as np
import pytest
from support import SMALL_BOARD, TINY, position_of, tiny_model
from support.toy_games import NoughtsWithBonus

from plyzero.engine.games import Hex, colour_sign
from plyzero.engine.position import Move, Position
from plyzero.engine.records.record import GameRecord
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.support import batches
from plyzero.models.resnet.model import Model
from plyzero.models.training import Trainer, TrainingConfig
from plyzero.selfplay.learn.examples import can_be_learned, examples_of, lambda_returns
from plyzero.selfplay.learn.replay import ReplayWindow
from plyzero.selfplay.loop.metrics import game_metrics
from plyzero.selfplay.play.recorder import FinishedGame
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

CONFIG = SelfPlayConfig(simulations=4, parallel_games=8, resign_threshold=1.0)
START = Position.start(SMALL_BOARD)


def games(count, start=START, seed=0, model=None, **changes):
    stream = SelfPlay(start, replace(CONFIG, **changes), seed, limit=count)
    return list(stream.play_all((model or tiny_model()).evaluator()))


@pytest.mark.parametrize("root", ["gumbel", "puct"])
def test_games_are_legal_complete_and_different(root):
    records = games(30, root=root)
    assert len(records) == 30
    assert len({record.moves for record in records}) > 20
    for record in records:
        *before, end = START.replay(record.moves)
        assert (end.is_over, end.black_value) == (True, record.black_value)
        is_learned = record.policies.any(1)
        assert 1 <= is_learned.argmax() <= 3
        np.testing.assert_allclose(record.policies[is_learned].sum(1), 1, atol=0.01)
        for position, policy in zip(before, record.policies, strict=True):
            assert not position.is_over
            assert set(np.flatnonzero(policy)) <= set(position.legal_actions)
        assert record.action_values[-1, record.moves[-1].action] == 1


def test_the_seed_decides_the_games():
    first, again, other = ([r.moves for r in games(8, seed=seed)] for seed in (1, 1, 2))
    assert first == again != other


def test_games_go_on_from_a_given_position():
    start = position_of(SMALL_BOARD, "a1 b1", to_play=1)
    for record in games(8, start, random_moves=0):
        assert record.moves[:2] == start.moves
        assert record.moves[2].colour == 1


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class BelievesInBlack:
    def __call__(self, game, states, key):
        return ConstantEvaluator()(game, states, key)._replace(
            value=colour_sign(states.to_play) * 0.95
        )


def test_some_games_resign_and_the_others_check_the_verdict():
    config = replace(CONFIG, resign_threshold=0.9, played_out_share=0.5)
    stream, evaluator = SelfPlay(START, config, 0), BelievesInBlack()
    finished = [game for _ in range(100) for game in stream.advance(evaluator)]
    assert {game.record.ending for game in finished if game.was_played_out} == {"rules"}
    resigned = [game for game in finished if game.record.ending == "resignation"]
    assert resigned
    assert all(game.record.black_value == game.resignation_verdict for game in resigned)
    metrics = game_metrics(finished, SMALL_BOARD)
    assert 0 < metrics["false_resignations"] < metrics["resignations_checked"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class EvenOnceTheTopRowIsEntered:
    def __call__(self, game, states, key):
        is_entered = ~jax.vmap(game.legal)(states)[:, : game.width].all(1)
        return ConstantEvaluator()(game, states, key)._replace(value=-0.8 * ~is_entered)


@pytest.mark.parametrize(("share", "least", "most"), [(0, 0.1, 0.4), (0.5, 0.5, 0.8), (1, 1, 1)])
def test_a_share_of_the_openings_is_even(share, least, most):
    stream = SelfPlay(START, replace(CONFIG, random_moves=1, even_share=share), 0, limit=256)
    firsts = [record.moves[0].action for record in stream.play_all(EvenOnceTheTopRowIsEntered())]
    even = [action for action in firsts if action < SMALL_BOARD.width]
    assert least <= len(even) / len(firsts) <= most
    assert set(even) == set(range(SMALL_BOARD.width))


def test_a_game_unlike_hex_plays_and_trains():
    game = NoughtsWithBonus(3, 3)
    model, config = Model.random(game, TINY), TrainingConfig(batch_size=16)
    window, random = ReplayWindow(), np.random.default_rng(0)
    window.add("", games(40, Position.start(game), model=model), config)
    trainer = Trainer(model, config)
    first, _, last = (trainer.train(window.sample(n, 16, random), random, 0) for n in (5, 100, 20))
    assert last["value_loss"] < first["value_loss"]


def test_returns_blend_searched_values_into_the_result():
    searched = np.full((3, 16), np.nan, np.float16)
    searched[1, 1], searched[2, 2] = 0.5, 0.5
    record = GameRecord(
        SMALL_BOARD, (Move(0, 0), Move(1, 1), Move(0, 2)), 1.0, "rules", None, searched
    )
    blended = lambda_returns(record, TrainingConfig(return_lambda=0.5))
    assert blended.tolist() == [0.125, -0.125, 0.75]
    discounted = lambda_returns(record, TrainingConfig(return_lambda=1, discount=0.5))
    assert discounted.tolist() == [0.25, -0.5, 1]


def test_a_game_that_was_cut_off_is_not_learned_as_a_draw():
    searched = np.full((2, 16), np.nan, np.float16)
    searched[1, 1] = 0.75
    record = GameRecord(SMALL_BOARD, (Move(0, 0), Move(1, 1)), 0.0, "move limit", None, searched)
    config = TrainingConfig(return_lambda=1)
    assert lambda_returns(record, config).tolist() == [-0.75, 0.75]
    assert lambda_returns(record, replace(config, cut_off_is_draw=True)).tolist() == [0, 0]
    assert can_be_learned(record, config)
    assert not can_be_learned(replace(record, action_values=None), config)
    cut_off, won = (
        FinishedGame(game, True, 1, np.zeros(2))
        for game in (record, replace(record, black_value=1.0, ending="rules"))
    )
    metrics = game_metrics([cut_off, won], SMALL_BOARD)
    assert (metrics["cut_off_share"], metrics["first_player_wins"]) == (0.5, 1)
    assert metrics["false_resignations"] == 0


def test_examples_are_the_positions_before_the_learned_moves():
    (record,) = games(1)
    examples = examples_of([record], TrainingConfig())
    positions = START.replay(record.moves)[record.policies.any(1).argmax() : -1]
    np.testing.assert_array_equal(examples.states.labels, [p.state.labels for p in positions])
    assert examples.value[-1] == 1


def test_the_window_keeps_its_examples_as_it_wraps_round_and_grows():
    window, one, added = ReplayWindow(), examples_of(games(1), TrainingConfig()), 0
    for count, kept in [(700, 700), (300, 300), (600, 900), (1500, 2400), (100, 1600)]:
        numbers = np.arange(added := added + count, dtype=np.float32)
        examples = batches.take(one, np.zeros(count, int))._replace(value=numbers[-count:])
        window.add_examples("", SMALL_BOARD, examples)
        window.trim(kept)
        np.testing.assert_array_equal(window.examples(SMALL_BOARD).value, numbers[-kept:])
    sample = [batch.value for _, batch in window.sample(9, 500, np.random.default_rng(0), 4)]
    assert [len(values) for values in sample] == [2000, 2000, 500]
    assert 1600 <= min(sample[0]) < 1620 and 3180 < max(sample[0]) < 3200


def test_the_window_drops_the_oldest_and_keeps_sizes_apart():
    window = ReplayWindow()
    for name, game in zip("abc", (SMALL_BOARD, SMALL_BOARD, Hex(3, 3)), strict=True):
        window.add(name, [GameRecord(game, (Move(0, 0), Move(1, 1)), 1.0)], TrainingConfig())
    window.trim(3)
    assert [part.name for part in window.parts] == ["b", "c"]
    sample = list(window.sample(20, 5, np.random.default_rng(0)))
    assert {(game.width, batch.policy.shape) for game, batch in sample} == {
        (3, (5, 9)),
        (4, (5, 16)),
    }
