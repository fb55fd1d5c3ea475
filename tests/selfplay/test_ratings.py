import math

import numpy as np
import pytest

from plyzero.selfplay.match.ratings import SPRT_BOUND, HeadToHead, Result, ratings, wilson_interval


def simulated(chance, pairs, random, first="a", second="b"):
    wins = np.where(random.random(2 * pairs) < chance, 1, -1)
    colours = [(first, second, 1), (second, first, -1)] * pairs
    return [
        Result(n, black, white, sign * wins[n]) for n, (black, white, sign) in enumerate(colours)
    ]


@pytest.mark.parametrize("chance", [0.5, 0.8, 0.95])
def test_the_interval_covers_the_truth_about_95_times_in_100(chance):
    random = np.random.default_rng(0)
    intervals = [
        HeadToHead.of(simulated(chance, 30, random), "a", "b").score_interval() for _ in range(400)
    ]
    assert 0.92 < np.mean([low <= chance <= high for low, high in intervals]) < 0.998


def test_wilsons_interval_stays_wide_on_a_sweep():
    assert wilson_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson_interval(1, 20) == pytest.approx((0.8389, 1), abs=1e-4)


def test_elo_of_three_in_four_and_of_a_sweep():
    assert HeadToHead((1, 1, 1, 0), (1, 0.5)).elo == pytest.approx(400 * math.log10(3))
    sweep = HeadToHead((1,) * 100, (1,) * 50)
    low, high = sweep.elo_interval()
    assert 300 < low < sweep.elo < math.inf and high is None


def test_openings_that_decide_the_game_narrow_the_interval():
    split = HeadToHead((1, 0) * 50, (0.5,) * 50).score_interval()
    swept = HeadToHead((1, 0) * 50, (1, 0) * 25).score_interval()
    assert swept[0] < split[0] < 0.5 < split[1] < swept[1]


@pytest.mark.parametrize(("chance", "verdict"), [(0.5, -1), (0.64, 1)])
def test_the_sequential_test_rarely_errs(chance, verdict):
    random, verdicts = np.random.default_rng(0), []
    for _ in range(100):
        scores, ratio = (), 0
        while abs(ratio) < SPRT_BOUND:
            scores += (random.binomial(2, chance) / 2,)
            ratio = HeadToHead((), scores).log_likelihood_ratio(0, 100)
        verdicts.append(np.sign(ratio))
    assert verdicts.count(verdict) >= 90


def test_round_robin_ratings_recover_the_strengths():
    random, true = np.random.default_rng(0), {"a": 200, "b": 0, "c": -200}
    results = [
        result
        for first, second in ("ab", "ac", "bc")
        for result in simulated(
            1 / (1 + 10 ** ((true[second] - true[first]) / 400)), 500, random, first, second
        )
    ]
    for name, (elo, margin) in ratings(results, list(true)).items():
        assert abs(elo - true[name]) < 1.5 * margin < 30
