import itertools
import json
import shlex
import signal

import pytest
from click.testing import CliRunner
from support import (
    PLYZERO,
    SMALL_BOARD,
    call_plyzero,
    figures_of,
    line_count,
    start_plyzero,
    wait_until,
)

from plyzero.cli.match import match
from plyzero.engine.records.formats import read_records
from plyzero.selfplay.match.fixtures import swap_openings


def test_a_round_robin_ranks_the_shipped_network_first(tmp_path):
    players = ("hex", "playouts,name=plain", "random")
    options = ("--boardsize", 7, "--games", 12, "--simulations", 30, "--out", tmp_path)
    figures = figures_of("match", *players, *options)
    network, playouts, random = figures["players"]
    assert network["elo"] > playouts["elo"] > random["elo"]
    assert (playouts["name"], figures["pairings"][1]["wins"]) == ("plain", 12)
    assert len(list(tmp_path.glob("games/*.sgf"))) == figures["games"] == 36


@pytest.mark.parametrize("player", ["hex", "hex,level=7"], ids=["full strength", "a level"])
def test_under_the_swap_rule_only_a_strong_opening_is_swapped(tmp_path, player):
    (openings := tmp_path / "openings.txt").write_text("d3\na1\n")
    command = [player, player, "--boardsize=7", "--games=4", "--simulations=30"]
    command += [f"--openings={openings}", f"--out={tmp_path}/match"]
    assert CliRunner().invoke(match, [*command, "--swap"], catch_exceptions=False).exit_code == 0
    records = [read_records(path)[0] for path in sorted(tmp_path.glob("match/games/*.sgf"))]
    assert [record.swap for record in records] == ["pieces", "pieces", None, None]
    assert "differs in its swap" in str(CliRunner().invoke(match, command).exception)


def test_swap_openings_begin_with_the_empty_board_and_do_not_repeat():
    lines = [opening.moves for opening in itertools.islice(swap_openings(SMALL_BOARD, 0), 20)]
    assert list(map(len, lines)) == [0] + [1] * 16 + [2] * 3 and len(set(lines)) == 20


def test_a_gtp_program_plays_paired_openings_in_parallel(tmp_path):
    (openings := tmp_path / "openings.txt").write_text("a1\nb2 c3\n")
    program = f"{shlex.join(PLYZERO)}; param max_simulations 5"
    options = ("--boardsize", 4, "--games", 4, "--time", 0.02, "--openings", openings)
    figures = figures_of("match", "hex", program, *options, "--parallel", 2, "--out", tmp_path)
    assert [player["forfeits"] for player in figures["players"]] == [0, 0]
    games = [path.read_text().replace("\n", "") for path in sorted(tmp_path.glob("games/*.sgf"))]
    assert ["PB[hex]" in game for game in games] == [True, False] * 2
    assert [game.split(";")[2] for game in games] == ["B[a1]"] * 2 + ["B[b2]"] * 2


def test_an_interrupted_match_resumes_and_another_is_refused(tmp_path):
    command = ("match", "random", "random", "--boardsize", 4, "--out", tmp_path)
    results = tmp_path / "results.jsonl"
    with start_plyzero(*command, "--games", 100_000) as process:
        wait_until(lambda: line_count(results) >= 5, process)
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=60)
    assert process.returncode == 130 and "Traceback" not in stderr
    kept = results.read_text()
    results.write_text(kept + '{"number": ')
    games = 2 * (max(json.loads(line)["number"] for line in kept.splitlines()) // 2 + 5)
    assert figures_of(*command, "--games", games)["games"] == games
    assert results.read_text().startswith(kept)
    numbers = [json.loads(line)["number"] for line in results.read_text().splitlines()]
    assert sorted(numbers) == list(range(games))
    assert "differs in its seed" in call_plyzero(*command, "--seed", 1).stderr


def test_the_sequential_test_stops_a_one_sided_match(tmp_path):
    options = ("--boardsize", 7, "--games", 1000, "--simulations", 30, "--out", tmp_path)
    result = call_plyzero("match", "hex", "random", *options, "--sprt", 0, 100)
    assert "H1 accepted" in result.stdout
    assert line_count(tmp_path / "results.jsonl") < 40
