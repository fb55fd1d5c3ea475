import json
import random
import re

import jax
import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.image import imread
from support import ROOT, evaluate
from support.toy_games import NoughtsWithBonus, minimax

from plyzero.cli.player_specs import parse_player_specs
from plyzero.cli.td import td
from plyzero.engine.errors import InputError
from plyzero.engine.games import ConnectFour, TicTacToe
from plyzero.engine.position import Position
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.engine.support import batches
from plyzero.engine.support.files import exclusive_file
from plyzero.models.catalogue import load_evaluator
from plyzero.models.tabular.afterstates import Snapshot, options_at
from plyzero.models.tabular.exact import exact_values, graph_of
from plyzero.models.tabular.table import ValueTable
from plyzero.models.tabular.updates import NStepEpisode, TraceEpisode
from plyzero.selfplay.match.players import RandomPlayer
from plyzero.selfplay.td.learner import Learner, LearnerConfig
from plyzero.selfplay.td.pool import Pool, Tally, play_game
from plyzero.selfplay.td.random_walk import RandomWalk, errors_by_rate
from plyzero.selfplay.td.score import Trial, rms_error, trial_of

GAME = TicTacToe(3, 3)


def run(*arguments, stdin=None):
    result = CliRunner().invoke(td, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("td") / "noughts.table"
    return path, json.loads(run("--games", 10_000, "--seed", 1, "--out", path, "--json"))


@pytest.mark.parametrize(("kind", "parameter"), [(NStepEpisode, 1), (TraceEpisode, 0.0)])
@pytest.mark.parametrize("discount", [1.0, 0.9])
def test_one_step_and_no_trace_equal_td_zero_update_for_update(kind, parameter, discount):
    draws, rate = random.Random(0), 0.3
    table, expected = ValueTable(GAME, 0.5, discount), {}

    def update(key, reward, next_value):
        value = expected.get(key, 0.5)
        expected[key] = value + rate * (reward + discount * next_value - value)

    for _ in range(200):
        episode, last = kind(table, rate, parameter), None
        for _ in range(draws.randrange(1, 12)):
            key = draws.randrange(6)
            if draws.random() < 0.2:
                episode.cut()
            elif last is not None:
                update(last, 0, expected.get(key, 0.5))
            episode.visit(last := key)
            assert table.values == expected
        episode.finish(reward := draws.choice([0, 0.5, 1]))
        update(last, reward, 0)
        assert table.values == expected


@pytest.mark.parametrize(
    ("kind", "parameter", "expected"),
    [
        (NStepEpisode, 2, [0, 0.25, 0.5]),
        (NStepEpisode, 9, [0.125, 0.25, 0.5]),
        (TraceEpisode, 0.5, [0.03125, 0.125, 0.5]),
        (TraceEpisode, 1.0, [0.125, 0.25, 0.5]),
    ],
)
def test_a_reward_reaches_back_as_far_as_it_should(kind, parameter, expected):
    table = ValueTable(GAME, initial_value=0, discount=0.5)
    episode = kind(table, 0.5, parameter)
    for key in range(3):
        episode.visit(key)
    episode.finish(1)
    assert [table[key] for key in range(3)] == expected


def test_the_walks_exact_values_rise_evenly_and_are_learned():
    walk = RandomWalk(5)
    exact = exact_values(walk, "random")
    assert sorted(exact.values()) == pytest.approx(np.arange(1, 6) / 6)
    learner = Learner(walk, LearnerConfig(0.02, exploration_rate=1, on_policy=True))
    Pool(walk, {"walker": learner}).play(800)
    assert rms_error(learner.table, exact) < 0.05 < rms_error(ValueTable(walk), exact)


def test_an_intermediate_n_is_best_on_the_19_state_walk():
    rates = np.linspace(0, 1, 41) ** 2
    curves = {
        n: errors_by_rate(RandomWalk(19), LearnerConfig(steps=n), rates, runs=30)
        for n in (1, 4, 16, 128)
    }
    best = {n: curve.min() for n, curve in curves.items()}
    assert best[4] < best[16] < best[1] < best[128]
    best_rates = [curve.argmin() for curve in curves.values()]
    assert best_rates == sorted(best_rates, reverse=True)


def test_exact_values_agree_with_minimax_where_turns_do_not_alternate():
    game = NoughtsWithBonus(3, 3)
    exact, position = exact_values(game), Position.start(game).play(4).play(0).play(9)
    for action, key, _ in options_at(Snapshot(game, position.state)):
        assert exact[key] == (1 - minimax(position.play(action))) / 2


def test_symmetric_positions_share_a_key_and_no_others_do():
    assert len(graph_of(GAME).movers) == 5478 - 958  # all positions, less the finished ones
    assert len(exact_values(GAME)) == 765 - 138 - 1  # the same up to symmetry, less the start


def test_the_score_is_the_published_formula():
    assert Trial(Tally(40, 5, 5), Tally(0, 10, 40)).score == pytest.approx(0.9 * 0.8 * 0.8)


def test_the_default_run_learns_and_reports(trained):
    path, figures = trained
    assert figures["score"] >= 0.85
    assert figures["states"] == len(ValueTable.load(path, GAME))
    pupil, other = figures["pool"].values()
    assert sum(pupil.values()) == figures["games"] == 10_000 and pupil["won"] == other["lost"]


def test_nothing_is_learned_when_switched_off_in_a_test_or_by_exploring(trained):
    learner = Learner.load(trained[0], GAME, LearnerConfig(exploration_rate=1))
    before = dict(learner.table.values)
    assert trial_of(learner, GAME).score == trained[1]["score"]
    learner.learning = False
    Pool(GAME, {"td": learner}).play(20)
    assert learner.table.values == before and learner.table.games == 10_000
    # Only an afterstate that the opponent's next move ends has a target that no own move spoils.
    explorer = Learner(GAME, LearnerConfig(exploration_rate=1))
    play_game(GAME, explorer, RandomPlayer())
    assert len(explorer.table) <= 1


def test_a_table_is_a_player_and_an_evaluator(trained):
    path, table = trained[0], ValueTable.load(trained[0], GAME)
    greedy, searching = parse_player_specs(
        [str(path), f"{path},max_simulations=9"], GAME, Settings()
    )
    assert trial_of(greedy.make((0,)), GAME).score >= 0.85
    assert greedy.evaluator is None and searching.evaluator is not None

    positions, draws = [], random.Random(0)
    for _ in range(30):
        position = Position.start(GAME)
        while not position.is_over:
            positions.append(position)
            position = position.play(draws.choice(position.legal_actions))
    evaluator, states = load_evaluator(str(path), GAME), batches.stack([p.state for p in positions])
    found = jax.device_get(evaluate(GAME, evaluator, states))
    for position, value, action_values in zip(positions, *found[1:3], strict=True):
        expected = [2 * table.worth(o) - 1 for o in options_at(Snapshot(GAME, position.state))]
        assert action_values[position.legal_actions] == pytest.approx(expected, abs=1e-6)
        assert value == pytest.approx(max(expected), abs=1e-6)
    corner = Position.start(GAME).play(0)
    assert Searcher().search(corner, evaluator, Settings(200, max_time=0)).best.action == 4


def test_a_table_for_another_game_or_a_damaged_one_is_refused(trained, tmp_path):
    with pytest.raises(InputError, match="table for tictactoe 3x3, not for connect4 7x6"):
        load_evaluator(str(trained[0]), ConnectFour(7, 6))
    (tmp_path / "cut.table").write_bytes(trained[0].read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged, or is not a plyzero table"):
        load_evaluator(str(tmp_path / "cut.table"), GAME)


def test_a_pool_is_counted_and_a_seed_repeats():
    pool = ("--opponent", "random", "--opponent", "expert", "--opponent", "learner")
    first, again = (run("--games", 300, "--seed", 5, "--steps", 2, "--json", *pool) for _ in "12")
    tallies = json.loads(first)["pool"]
    assert first == again and tallies["expert"]["lost"] == 0 < tallies["expert"]["won"]
    assert sum(sum(tally.values()) for tally in tallies.values()) == 2 * 300


def test_the_plots_are_drawn(tmp_path):
    curves, values, sweep = (tmp_path / f"{name}.png" for name in ("curves", "values", "sweep"))
    figures = json.loads(run("--games", 3, "--curves", curves, "--histogram", values, "--json"))
    assert list(figures["curves"]["scores"]) == ["random", "expert", "learner"]
    assert "lambda=0.9" in run("--game", "randomwalk", "--games", 1, "--sweep", sweep, "--runs", 1)
    assert all(imread(path).std() > 0.05 for path in (curves, values, sweep))


def test_a_person_plays_between_rounds_of_training():
    text = run("--play", "--games", 50, "--seed", 1, stdin="b2\nresign\nquit\n")
    assert "has played 50 games" in text and "has played 101 games" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--steps 2 --trace-decay 0.5", "not both"),
        ("--sweep a.png", "needs --game randomwalk"),
        ("--game randomwalk --opponent random", "--opponent is not for randomwalk"),
        ("--histogram a.txt", r"end its name in \.png"),
    ],
)
def test_options_that_do_not_fit_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments.split())


def test_the_example_in_the_docs_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "tabular.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert float(capsys.readouterr().out.split()[-1]) > 0.5
    assert len(ValueTable.load(tmp_path / "noughts.table", GAME)) > 300


def test_the_same_command_goes_on_and_no_other_replaces_its_table(trained, tmp_path):
    def games_after(*arguments):
        return json.loads(run(*arguments, "--opponent", "random", "--json"))["games"]

    first, second = tmp_path / "first.table", tmp_path / "second.table"
    assert [games_after("--out", first, "--games", n) for n in (30, 50, 20)] == [30, 50, 50]
    assert [games_after("--load", first, "--out", second, "--games", n) for n in (5, 9)] == [55, 59]
    assert games_after("--load", second, "--out", second, "--games", 1) == 60
    before = second.read_bytes()
    with pytest.raises(InputError, match="was not begun from"):
        run("--load", trained[0], "--out", second)
    (link := tmp_path / "link.table").symlink_to(second)
    with exclusive_file(second), pytest.raises(InputError, match="is in use"):
        run("--out", link)
    assert second.read_bytes() == before
