import time
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import SMALL_BOARD, position_of, tiny_model
from support.toy_games import Noughts, NoughtsWithBonus, minimax

from plyzero.engine.games import BLACK, WHITE, Hex, colour_sign
from plyzero.engine.position import Position
from plyzero.engine.search import searcher as searcher_module
from plyzero.engine.search.blends import blended
from plyzero.engine.search.evaluators import ConstantEvaluator, Evaluation, Hints, PlayoutEvaluator
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.engine.search.scores import Scores, scores_of
from plyzero.engine.search.searcher import Control, Searcher
from plyzero.engine.search.tree import WIN_SCORE, Edges
from plyzero.engine.search.visits import ranks_with_lcb
from plyzero.engine.settings import Settings
from plyzero.engine.support import batches

BOARD = Hex(7, 7)
START = Position.start(BOARD)
PLAYOUTS = PlayoutEvaluator()
SETTINGS = Settings(max_simulations=300, max_time=0, early_stop=False, max_memory=20_000_000)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class FixedPrior:
    logits: np.ndarray

    def __call__(self, game, states, key):
        count = batches.length(states)
        return Evaluation(batches.repeat(self.logits, count), jax.numpy.zeros(count))


def prefers(action):
    return FixedPrior(np.float32(8) * (np.arange(49) == action).astype(np.float32))


def search(position=START, evaluator=PLAYOUTS, searcher=None, **changes):
    return (searcher or Searcher()).search(position, evaluator, replace(SETTINGS, **changes))


def visits_of(report):
    return [(candidate.action, candidate.visits) for candidate in report.candidates]


@pytest.mark.parametrize("simulations", [1, 2, 9, 300])
def test_makes_exactly_the_simulations_asked_for(simulations):
    report = search(max_simulations=simulations)
    assert report.simulations == simulations
    assert sum(candidate.visits for candidate in report.candidates) == simulations - 1


def test_one_simulation_plays_the_highest_prior_even_after_a_longer_search():
    searcher, evaluator = Searcher(), prefers(17)
    search(evaluator=evaluator, searcher=searcher)
    report = search(evaluator=evaluator, searcher=searcher, max_simulations=1)
    assert (report.best.action, report.simulations) == (17, 1)


def test_visits_follow_the_puct_formula():
    logits = np.random.default_rng(0).normal(size=49).astype(np.float32)
    prior, visits = np.exp(logits) / np.exp(logits).sum(), np.zeros(49)
    for total in range(1, 60):  # all values are 0
        urgency = np.where(visits, 0, -0.2 * np.sqrt(prior[visits > 0].sum()))
        visits[np.argmax(urgency + 1.5 * prior * np.sqrt(total) / (visits + 1))] += 1
    changes = {"exploration": 1.5, "first_play_reduction": 0.2, "leaf_batch": 1}
    report = search(evaluator=FixedPrior(logits), max_simulations=60, **changes)
    assert dict(visits_of(report)) == dict(enumerate(visits))


@pytest.mark.parametrize("simulations", [1, 50])
@pytest.mark.parametrize("to_play", [BLACK, WHITE])
def test_takes_or_blocks_a_win_in_one_against_its_prior(simulations, to_play):
    position = position_of(BOARD, "d1 d2 d3 d4 d5 d6", "c7", to_play)
    report = search(position, prefers(0), max_simulations=simulations)
    assert position.format(report.best.action) == "d7"


@pytest.mark.parametrize("to_play", [BLACK, WHITE])
def test_so_it_does_in_a_game_without_fast_tactics(to_play):
    position = position_of(Noughts(3, 3), "0 4", "1", to_play)
    assert search(position, max_simulations=1).best.action == 8


@pytest.mark.parametrize("game", [Hex(3, 3), Noughts(3, 3), NoughtsWithBonus(3, 3)], ids=repr)
def test_proofs_agree_with_exhaustive_search(game):
    random, searcher, values = np.random.default_rng(1), Searcher(), set()
    for _ in range(25):
        position = Position.start(game)
        for _ in range(random.integers(3, 6)):
            position = position.play(random.choice(position.legal_actions))
        if position.is_over:
            continue
        sign = colour_sign(position.to_play)
        report = search(position, searcher=searcher, max_simulations=10_000)
        value = minimax(position)
        assert minimax(position.play(report.best.action)) == value
        if value or not np.isnan(report.proof):  # a draw needs every line, so it may stay open
            assert sign * np.sign(report.proof) == value
            values.add(value)
    assert values >= ({-1, 1} if isinstance(game, Hex) else {0, 1})


def test_a_proven_win_is_carried_through_in_the_promised_moves():
    position, searcher = position_of(BOARD, "d2 d3 d4 d5 d6", to_play=BLACK), Searcher()
    report = search(position, searcher=searcher, max_simulations=20_000)
    assert "proven win in 3" in report.summary()
    for _ in range(3):
        position = position.play(search(position, searcher=searcher).best.action)
    assert position.black_value == 1


def test_the_subtree_is_kept_only_where_it_applies():
    searcher, evaluator = Searcher(), prefers(24)
    first = search(evaluator=evaluator, searcher=searcher).best
    after = START.play(first.action)
    assert search(after, evaluator, searcher).inherited == first.visits > 100
    assert search(after, evaluator, searcher).inherited == 300
    assert search(after, evaluator, searcher, reuse_subtree=False).inherited == 0
    assert search(after.with_turn(BLACK), evaluator, searcher).inherited == 0
    assert search(after.with_turn(BLACK), prefers(3), searcher).inherited == 0
    assert search(START, evaluator, searcher).inherited == 0


def test_the_seed_decides_and_the_slicing_does_not(monkeypatch):
    options = {"dirichlet_alpha": 0.3, "early_stop": True, "max_simulations": 1000}
    first = visits_of(search(seed=5, **options))
    monkeypatch.setattr(searcher_module, "SLICE_SECONDS", 1e-6)
    assert visits_of(search(seed=5, **options)) == first != visits_of(search(seed=6, **options))


def test_root_noise_spreads_the_visits():
    plain, noisy = (search(evaluator=prefers(3), dirichlet_alpha=alpha) for alpha in (0, 0.1))
    assert noisy.best.visits < plain.best.visits - 10


def test_early_stop_gives_the_same_move_sooner():
    report = search(evaluator=prefers(3), early_stop=True)
    assert report.best.action == 3
    assert 150 <= report.simulations < 200


def test_a_slow_change_of_root_does_not_stop_a_search_early(monkeypatch):
    searcher, evaluator, move_root = Searcher(), prefers(3), searcher_module.slices.move_root
    search(START, evaluator, searcher, max_simulations=40)

    def slowly(*arguments):
        time.sleep(2 * searcher_module.SLICE_SECONDS)
        return move_root(*arguments)

    monkeypatch.setattr(searcher_module.slices, "move_root", slowly)
    assert search(START, evaluator, searcher, early_stop=True, max_time=1e6).simulations >= 150


def test_a_full_tree_is_thinned_and_searched_on():
    searcher = Searcher()
    report = search(searcher=searcher, max_memory=100_000, max_simulations=3000)
    assert report.simulations == 3000 == 1 + sum(c.visits for c in report.candidates)
    after = START.play(report.best.action)
    assert search(after, searcher=searcher, max_memory=100_000).simulations == 300


def test_the_clock_and_an_interrupt_end_an_endless_search():
    endless = replace(SETTINGS, max_simulations=10**9)
    assert Searcher().search(START, PLAYOUTS, replace(endless, max_time=0.05)).seconds >= 0.05
    assert Searcher().search(START, PLAYOUTS, endless, Control(lambda: True)).simulations >= 1


def test_rave_statistics_steer_the_search_to_good_moves():
    position = position_of(BOARD, "d1 d2 d6 d7", "a4 b4 f4 g4")
    report = search(position, use_rave=True, max_simulations=200, move_select="estimate")
    assert position.format(report.best.action) in ("c4", "d3", "d4", "d5", "e4")
    assert report.best.visits > 3 * search(position, max_simulations=200).candidates[9].visits


def test_visits_follow_the_rave_formula_while_all_values_are_even():
    logits = np.random.default_rng(0).normal(size=49).astype(np.float32)
    prior, visits = np.exp(logits) / np.exp(logits).sum(), np.zeros(49)
    for _ in range(1, 60):
        visits[np.argmax(prior / np.sqrt(visits + 1))] += 1
    changes = {"use_rave": True, "first_play_urgency": 0.5, "leaf_batch": 1}
    report = search(evaluator=FixedPrior(logits), max_simulations=60, **changes)
    assert dict(visits_of(report)) == dict(enumerate(visits))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class LikesMove30InQOnly:
    def __call__(self, game, states, key):
        even = ConstantEvaluator()(game, states, key)
        return even._replace(action_values=even.logits.at[:, 30].set(1.0) - 0.5)


def test_below_the_expand_threshold_a_simulation_takes_q_and_adds_no_node():
    report = search(evaluator=LikesMove30InQOnly(), expand_threshold=1000, first_play_urgency=0)
    assert (report.simulations, report.best.line, report.best.value) == (300, (30,), 0.5)
    deeper = search(evaluator=LikesMove30InQOnly(), expand_threshold=1, first_play_urgency=0)
    assert deeper.simulations == 300 == 1 + sum(move.visits for move in deeper.candidates)
    assert max(len(move.line) for move in deeper.candidates) > 1


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class PrefersItsSeed(FixedPrior):
    def conditions(self, settings):
        return (settings.seed,)

    def given(self, conditions):
        return prefers(conditions[0])


def test_a_setting_that_is_an_input_drops_the_tree_and_compiles_nothing():
    searcher, evaluator = Searcher(), PrefersItsSeed(np.zeros(49, np.float32))
    for seed in (10, 30):
        assert search(START, evaluator, searcher, seed=seed).best.action == seed
    assert searcher.is_prepared(BOARD, evaluator, replace(SETTINGS, seed=5))


def test_blends_mix_q_and_playouts_into_the_evaluation():
    def opinion(position=START, **weights):
        return raw_evaluation_of(position, blended(LikesMove30InQOnly(), Settings(**weights)))

    assert opinion(q_weight_to_p=0.5).priors[30] == pytest.approx(0.5 / 49 + 0.5 * 3 / 51)
    assert opinion(min_q_combine_weight=0.5).value == -0.25
    assert opinion(product_propagate_weight=1).value == pytest.approx(1)
    hopeless = position_of(Hex(7, 7), "d1 d2 d3 d4 d5 d6 d7", to_play=WHITE)
    assert opinion(hopeless, playout_weight=0.25).value == -0.25


def test_move_select_value_prefers_a_better_value_to_more_visits():
    by_count, by_value = (search(move_select=rule, lcb_margin=0) for rule in ("count", "value"))
    contenders = [move for move in by_count.candidates if move.visits >= by_count.best.visits / 10]
    assert by_value.best.value == max(move.value for move in contenders)
    assert by_count.is_unstable == (by_value.best.value > by_count.best.value)


@pytest.mark.parametrize(
    ("margin", "proofs", "best"),
    [
        (1, {}, 1),
        (0, {}, 0),
        (5, {}, 0),
        (1, {1: 3 - WIN_SCORE}, 0),
        (1, {3: WIN_SCORE - 3}, 3),
        (1, {0: 3 - WIN_SCORE, 1: 3 - WIN_SCORE}, 2),
    ],
)
def test_the_lower_confidence_bound_chooses_among_well_visited_moves(margin, proofs, best):
    visits, values = np.array([100, 25, 4, 1]), np.array([0.1, 0.3, 0.99, -0.5])
    proof = np.array([proofs.get(move, np.nan) for move in range(4)])
    edges = Edges(np.full(4, 0.25), visits, visits * values, 0, proof, False, 131, 0)
    assert np.argmax(ranks_with_lcb(edges, margin)) == best


def test_excluded_moves_are_not_searched():
    report = Searcher().search(START, prefers(3), SETTINGS, Control(excluded=range(40)))
    assert {move.action for move in report.candidates} == set(range(40, 49))


def test_excluding_the_kept_trees_only_move_lets_the_others_be_searched():
    searcher, evaluator = Searcher(), prefers(3)
    assert search(START, evaluator, searcher, max_simulations=2).best.action == 3
    report = searcher.search(
        START, evaluator, replace(SETTINGS, max_time=120), Control(excluded=[3])
    )
    assert (report.inherited, report.simulations) == (0, 300)
    assert sum(move.share for move in report.candidates) == pytest.approx(1)


def test_new_numbers_and_weights_compile_nothing(caplog):
    position, searcher = Position.start(SMALL_BOARD), Searcher()
    search(position, tiny_model(0).evaluator(), searcher)
    later, evaluator = position.play(5), tiny_model(1).evaluator()
    with jax.log_compiles():
        search(later, evaluator, searcher, exploration=2, dirichlet_alpha=1, max_time=9, seed=3)
    assert "Compiling" not in caplog.text


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class PaysBlackForTheFirstCell:
    def __call__(self, game, states, key):
        even, sign = ConstantEvaluator()(game, states, key), 1.0 - 2 * states.to_play
        paid = sign * (states.labels[:, 0] > 0)
        scores = Scores(0.5 * paid, 3 * paid, 4 * paid, 25 * abs(paid), 0.1 * abs(sign))
        return even._replace(value=0.2 * sign, scores=jnp.stack(scores, -1))

    def hints(self, game):
        return Hints(has_scores=True)


def test_a_bonus_steers_the_search_but_stays_out_of_its_values():
    settings = replace(SETTINGS, first_play_urgency=0.7)
    report = Searcher().search(START, PaysBlackForTheFirstCell(), settings)
    assert report.best.action == 0 and report.best.visits > 100
    assert [move.value for move in report.candidates[:5]] == pytest.approx([0.2] * 5, abs=1e-4)
    assert report.best.scores == pytest.approx((0.5, 3, 4, 25, 0.1), abs=1e-3)
    assert report.best.scores.deviation == pytest.approx(3, abs=1e-2)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class SureOfASmallLead:
    black_value: float

    def __call__(self, game, states, key):
        logits, sign = prefers(24)(game, states, key).logits / 4, colour_sign(states.to_play)
        value, lead = self.black_value * sign, 2.0 * sign
        scores = scores_of(game, value, lead, lead, lead**2, 0 * lead)
        return Evaluation(logits, value, value[:, None] - 0.05 + 0 * logits, scores=scores)

    def hints(self, game):
        return Hints(has_scores=True)


@pytest.mark.parametrize("expand_threshold", [0, 2])
def test_the_search_is_as_wide_when_winning_as_when_losing(expand_threshold):
    def visits(value):
        changes = {"max_simulations": 30, "leaf_batch": 1, "expand_threshold": expand_threshold}
        report = search(evaluator=SureOfASmallLead(value), **changes)
        assert report.value == pytest.approx(value, abs=0.05)
        return sorted(move.visits for move in report.candidates if move.visits)

    assert visits(0.9) == visits(0.0) == visits(-0.9) and len(visits(0.0)) > 1
