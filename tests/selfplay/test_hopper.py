"""The Hopper kernels' search, built for a CPU, against the rules and the search that JAX runs."""

import runpy

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from click.testing import CliRunner
from support import ROOT

from plyzero.engine.errors import InputError
from plyzero.engine.games import colour_sign, make_game
from plyzero.engine.search.batching import evaluate
from plyzero.models.catalogue import load_model
from plyzero.models.resnet.architecture import Architecture
from plyzero.models.resnet.model import Model
from plyzero.models.resnet.network import Network
from plyzero.selfplay.hopper.games import Games
from plyzero.selfplay.hopper.run import HopperRun
from plyzero.selfplay.loop.config import LoopConfig

GAME = make_game("hex", "6")
LAMBDA = 0.7
TINY = {
    "stages": [{"boardsize": 5}],
    "selfplay": {"parallel_games": 16},
    "replay": {"fill": 0, "round_moves": 8, "earlier_sizes_share": 0.5, "window": 40},
    "training": {"batch_size": 8},
}


def configured(**selfplay):
    settings = {"selfplay": selfplay, "training": {"return_lambda": LAMBDA}}
    return LoopConfig(boardsize="6", stages=()).merged(settings)


def played(config, lanes, ticks, model=None):
    """The games, all that they stored, and every input that they asked about."""
    games, asked = Games(GAME, config, 2, lanes, 10_000, seed=1), []
    for _ in range(ticks):
        games.search()
        asked.append(np.array(games.inputs + 0))
        if model:
            games.evaluate_through_xla(Network(GAME.encoding, model.architecture), model.params)
    examples = jax.device_get(games.examples(np.arange(games.counts().positions)))
    return games, examples, np.concatenate(asked)


@pytest.fixture(scope="module")
def blind():
    """Games to the end, with an evaluator that says 0 to everything."""
    return played(configured(simulations=8, played_out_share=1), 8, 1500)


def successors(examples):
    """(position, action, next position) wherever the rules lead from one stored one to another."""
    states = examples.states
    known = {labels.tobytes(): index for index, labels in enumerate(states.labels)}
    steps = jax.vmap(jax.vmap(GAME.step, (None, 0)), (0, None))(states, jnp.arange(36))
    return [
        (index, action, known[labels.tobytes()])
        for index, after in enumerate(np.asarray(steps.labels))
        for action, labels in enumerate(after)
        if states.labels[index, action] == 0 and labels.tobytes() in known
    ]


def test_every_position_is_a_step_of_the_rules_from_the_one_before(blind):
    games, examples, _ = blind
    stones = np.count_nonzero(examples.states.labels, 1)
    reached = {examples.states.labels[after].tobytes() for *_, after in successors(examples)}
    assert games.counts().games > 20
    assert all(labels.tobytes() in reached for labels in examples.states.labels[stones > 3])
    assert np.array_equal(examples.states.to_play, stones % 2)


def test_the_network_is_asked_what_the_rules_would_ask_it(blind):
    _, examples, asked = blind

    def bits(state, symmetry):
        planes = GAME.observe(GAME.transform(state, symmetry)).planes.astype(jnp.uint16)
        return (planes << jnp.arange(13, dtype=jnp.uint16)).sum(-1, dtype=jnp.uint16).ravel()

    seen = {row.tobytes() for row in asked}
    plain, turned = (
        np.array([row.tobytes() in seen for row in np.asarray(views)])
        for symmetry in range(2)
        for views in [jax.vmap(bits, (0, None))(examples.states, symmetry)]
    )
    assert (plain | turned).all()
    assert 0.4 < plain.mean() < 0.6


def test_targets_are_legal_and_a_win_at_once_is_the_only_one(blind):
    games, examples, _ = blind
    wins = np.asarray(jax.vmap(GAME.tactics)(examples.states).wins)
    is_won = wins.any(1)
    assert is_won.sum() == games.counts().games
    assert np.allclose(examples.policy.sum(1), 1)
    assert not examples.policy[examples.states.labels != 0].any()
    assert np.array_equal(examples.policy[is_won] > 0, wins[is_won])
    assert (examples.value[is_won] == 1).all()


def test_values_are_lambda_returns(blind):
    """Until a search finds a proof its values are 0, so a return only fades."""
    _, examples, _ = blind
    signs, stones = colour_sign(examples.states.to_play), (examples.states.labels != 0).sum(1)
    fading = [
        (signs[index] * examples.value[index], signs[after] * examples.value[after])
        for index, action, after in successors(examples)
        if stones[index] > 6
        and not np.nan_to_num(np.delete(examples.action_values[index], action)).any()
        if stones[index] < 12 and examples.action_values[index, action] == examples.value[index]
    ]
    before, after = np.array(fading).T
    assert np.count_nonzero(before) > 50
    assert np.mean(np.isclose(before, LAMBDA * after, rtol=1e-3, atol=1e-7)) > 0.95


def test_a_search_with_a_trained_network_agrees_with_its_opinions():
    model = load_model("hex", GAME)
    games, examples, _ = played(configured(simulations=16, even_share=0.5), 8, 500, model)
    raw = jax.device_get(evaluate(GAME, model.evaluator(), examples.states))
    is_won = (raw.value > 0.5) & (examples.value > 0)
    chosen = np.take_along_axis(raw.action_values, examples.policy.argmax(1)[:, None], 1)
    assert games.counts().games > 20
    assert np.corrcoef(raw.value, examples.value)[0, 1] > 0.9
    assert chosen[is_won].mean() > 0.8


def test_a_run_plays_all_its_boards_learns_and_counts_what_it_played():
    start = Model.random(GAME, Architecture(2, 64))
    start.provenance["positions"] = 100
    run = HopperRun(start, configured(simulations=2).merged(TINY))
    run.play()
    assert np.isfinite(run.learn(0)["policy_loss"])
    counts = [games.counts().positions for games in run.boards]
    assert min(counts) > 20
    assert run.model().provenance["positions"] == 100 + sum(counts)
    assert not np.array_equal(run.model().params["stem"]["kernel"], start.params["stem"]["kernel"])


def test_the_command_saves_its_weights_and_writes_over_nothing(tmp_path):
    config, file = tmp_path / "tiny.toml", tmp_path / "new.safetensors"
    config.write_text(configured(simulations=2).merged(TINY).to_toml())
    Model.random(GAME, Architecture(2, 64)).save(start := tmp_path / "start.safetensors")
    command = runpy.run_path(str(ROOT / "benchmarks" / "accelerator.py"))["hopper"]
    arguments = [*map(str, (file, "--minutes", 0.01, "--model", start, "--config", config))]
    assert CliRunner().invoke(command, arguments).exit_code == 0
    assert Model.load(file, GAME).provenance["positions"] > 0
    assert "already exists" in CliRunner().invoke(command, arguments).output


@pytest.mark.parametrize(
    ("channels", "settings", "cause"),
    [
        (32, {}, "64 channels"),
        (64, {"boardsize": "6x5"}, "square boards"),
        (64, {"selfplay": {"root": "puct"}}, "Gumbel"),
    ],
)
def test_what_the_kernels_cannot_do_is_refused(channels, settings, cause):
    with pytest.raises(InputError, match=cause):
        HopperRun(Model.random(GAME, Architecture(2, channels)), configured().merged(settings))
