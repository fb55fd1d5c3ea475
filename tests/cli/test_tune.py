import signal

import numpy as np
import pytest
from click.testing import CliRunner
from support import figures_of, line_count, start_plyzero

from plyzero.cli.tune import tune
from plyzero.engine.errors import InputError
from plyzero.selfplay.match.tuning import Range, spsa


def test_spsa_finds_the_peak_from_wins_and_losses_alone():
    ranges = [Range.parse("exploration=0:4"), Range.parse("leaf_batch=1:41")]
    random = np.random.default_rng(1)

    def duel(*sides):
        first, second = (
            -((side["exploration"] - 1) ** 2) / 4 - (side["leaf_batch"] - 30) ** 2 / 400
            for side in sides
        )
        return np.sign(first - second + random.logistic())

    *_, found = spsa(ranges, {"exploration": 3.5, "leaf_batch": 0}, duel, 3000, seed=0)
    assert found["exploration"] == pytest.approx(1, abs=0.3)
    assert found["leaf_batch"] in range(27, 34)


def test_it_learns_that_more_simulations_are_stronger(tmp_path):
    player, options = "playouts,max_simulations=2,use_solver=0", ("--boardsize", 4, "--games", 80)
    figures = figures_of("tune", player, "max_simulations=2:60", *options, cwd=tmp_path)
    found = figures["settings"]["max_simulations"]
    assert found > 12 and figures["games"] == 80
    assert figures["player"] == f"playouts,max_simulations={found},use_solver=0"


def test_an_interrupt_prints_what_was_found(tmp_path):
    options = ("--boardsize", 4, "--games", 10**6, "--simulations", 8)
    process = start_plyzero("tune", "playouts", "exploration=0:2", *options, cwd=tmp_path)
    next(line for line in process.stderr if "games, exploration" in line)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[0].startswith("playouts,exploration=")


def test_a_stopped_run_goes_on_to_the_same_result(tmp_path):
    command = ["playouts", "max_simulations=2:60", "--boardsize=4", "--games=12", "--json"]

    def found():
        return CliRunner().invoke(tune, [*command, f"--out={tmp_path}"], catch_exceptions=False)

    whole, results = found().stdout, tmp_path / "results.jsonl"
    results.write_text(kept := "".join(results.read_text().splitlines(keepends=True)[:7]))
    assert (again := found()).stdout == whole and "after 7 games" in again.stderr
    assert results.read_text().startswith(kept) and line_count(results) == 12


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("hex exploration", "NAME=LOW:HIGH"),
        ("hex exploraton=0:1", "did you mean exploration"),
        ("hex exploration=2:1", "must rise"),
        ("hex exploration=-1:1", "exploration must be a number"),
        ("hex use_rave=0:1", "not a number"),
        ("hex exploration=0:1 exploration=1:2", "twice"),
        ("random exploration=0:1", "does not use plyzero's search"),
        ("hex max_time=0:1 --time 1", "neither a time limit"),
    ],
)
def test_a_mistake_is_named(words, cause):
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(tune, words.split(), catch_exceptions=False)
