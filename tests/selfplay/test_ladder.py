"""The curve of a run's strength, and the tools that show its metrics."""

import struct

import numpy as np
import pytest
from support import SMALL_BOARD
from tensorboardX.proto.event_pb2 import Event

from plyzero.engine.records.record import GameRecord
from plyzero.protocol.web.curves import run_view
from plyzero.selfplay.loop import events, gate
from plyzero.selfplay.loop.config import GateConfig
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.ladder import Ladder, Tally, tallies_in
from plyzero.selfplay.loop.trial import Checkpoint, Trial


def simulated_match(game, models, config, random):
    """Each model is its true Elo, in a list."""
    (first, [elo]), (second, [other]) = models.items()
    wins = random.random(config.games) < 1 / (1 + 10 ** ((other - elo) / 400))
    return [GameRecord(game, (), 2.0 * won - 1, black=first, white=second) for won in wins]


def error_of_the_best(elos, random, config, kept=lambda number: True):
    """With the margin of its gain."""
    tallies, best = [], Checkpoint([elos[0]], 0)
    for number in range(1, len(elos)):
        trial = Trial(candidate := Checkpoint([elos[number]], number), SMALL_BOARD, config, random)
        is_promoted = trial.contend(SMALL_BOARD, best, None, {})["promoted"]
        trial.be_rated(tallies, best, lambda n: [elos[n]] if kept(n) else None)
        assert all(kept(tally.opponent) or tally.opponent == best.round for tally in trial.tallies)
        tallies, best = tallies + trial.tallies, candidate if is_promoted else best
    ladder = Ladder(tallies, "4x4")
    return ladder.elo(best.round) - elos[best.round], ladder.standings(best.round)[0].margin


@pytest.mark.parametrize("elos", [np.zeros(31), 10.0 * np.arange(31), 400 * np.log1p(range(31))])
def test_lucky_gates_do_not_add_up(elos, monkeypatch):
    monkeypatch.setattr(gate, "gating_match", simulated_match)
    random = np.random.default_rng(0)
    (chained, _), (errors, margins) = (
        np.transpose([error_of_the_best(elos, random, config) for _ in range(count)])
        for config, count in ((GateConfig(rating_matches=0), 4), (GateConfig(), 10))
    )
    assert chained.mean() > 300 and abs(errors.mean()) < 70
    assert np.mean(abs(errors) < margins) >= 0.7


def test_deleted_checkpoints_are_not_played(monkeypatch):
    monkeypatch.setattr(gate, "gating_match", simulated_match)
    elos, random = 30.0 * np.arange(12), np.random.default_rng(0)
    assert abs(error_of_the_best(elos, random, GateConfig(), lambda n: n % 3 == 2)[0]) < 200


def test_only_linked_games_on_the_board_count():
    tallies = [Tally("7x7", 2, 0, 60, 60), Tally("7x7", 9, 4, 44.75, 60), Tally("5x5", 9, 2, 0, 60)]
    (first, last), gap = Ladder(tallies, "7x7").standings(best=9), 400 * np.log10(45.25 / 15.75)
    assert first[:2] == (4, 0) and last == pytest.approx((9, gap, 0))
    assert first.margin == pytest.approx(1.96 * 173.72 * (61 / 45.25 / 15.75) ** 0.5, rel=1e-3)


def test_the_match_that_promoted_a_network_counts_only_if_it_has_no_other():
    won, even = Tally("7x7", 2, 0, 45, 60, won_gate=True), Tally("7x7", 2, 0, 30, 60)
    assert Ladder([won], "7x7").elo(2) > 180 and Ladder([won, even], "7x7").elo(2) == 0


def test_the_gates_of_an_earlier_release_are_read():
    rows = [
        {"round": 3, "best_round": 3, "gate_score": 0.75, "promoted": True},
        {"round": 4, "best_round": 3},
        {"round": 5, "best_round": 3, "gate_score": 0.5, "promoted": False},
        {"round": 8, "best_round": 8, "gate_score": 0.6, "promoted": True}
        | {"start_score": 0.6, "start_games": 100},
        {"round": 9, "matches": [{"opponent": 9, "points": 1, "games": 2}, 7, {"games": "many"}]},
    ]
    found = [tally[1:5] for tally in tallies_in([row | {"board": "5x5"} for row in rows], 20)]
    assert found == [(3, 0, 15, 20), (5, 3, 10, 20), (8, 3, 60, 100)]


def test_the_page_gets_the_intervals_and_a_users_own_terms(tmp_path):
    match = {"board": "9x9", "opponent": 2, "points": 40, "games": 60}
    row = {"round": 5, "best_round": 5, "core_seconds": 120, "board": "5x5", "rated_board": "9x9"}
    RunFolder(tmp_path).append_metrics(row | {"matches": [match], "draw_loss": 0.5})
    elo, own = run_view(tmp_path)["curves"]
    assert (elo["title"], elo["marked"], own["title"]) == (
        "Elo on 9x9, over round 2",
        1,
        "Draw loss",
    )
    assert np.round(elo["points"]).tolist() == [[0, 0], [2, 118]]
    assert np.round(elo["margins"]).tolist() == [92, 0]


def scalars_in(folder):
    for path in sorted(folder.iterdir()):
        data = path.read_bytes()
        while data:  # a length, its checksum, an event and its checksum
            (length,) = struct.unpack_from("<Q", data)
            event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
            yield from ((event.step, each.tag, each.simple_value) for each in event.summary.value)


def test_tensorboard_gets_every_round_once_even_those_from_before_it_was_installed(
    tmp_path, monkeypatch
):
    folder = RunFolder(tmp_path)

    def start(row):
        with events.event_log(folder) as add:
            folder.append_metrics(row)
            add(row)

    with monkeypatch.context() as patch:
        patch.setattr(events, "find_spec", lambda _: None)
        start({"round": 1, "policy_loss": 2.5, "board": "4x4", "game_length": None})
    assert not folder.events.exists()
    start({"round": 2, "best_elo": 30.0})
    start({"round": 3, "games": 7})
    expected = [(1, "loss/policy_loss", 2.5), (2, "strength/best_elo", 30), (3, "run/games", 7)]
    assert list(scalars_in(folder.events)) == expected
