import re
import sys

import pytest
from support import ROOT, TINY_RUN, call_plyzero, figures_of, run_plyzero

from plyzero.engine import games
from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.engine.games.conformance import check_game
from plyzero.engine.position import Position
from plyzero.engine.records import packed
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.support import own_games
from plyzero.selfplay.loop.config import LoopConfig
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

PAGE = (ROOT / "docs" / "own-game.md").read_text(encoding="utf-8")
RULES, CONFORMANCE, MOVING = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
OWN = ("--game", "snort:Snort")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A user's working directory, and a process that has heard of no game of theirs."""
    (tmp_path / "snort.py").write_text(RULES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(own_games, "_allowed", [])
    monkeypatch.setattr(games, "_registered", {})
    yield tmp_path
    sys.modules.pop("snort", None)


def test_the_pages_game_is_short_and_conforms():
    assert len(RULES.splitlines()) < 80
    own_games.allow("snort:Snort")
    assert make_game("snort:Snort") == make_game("snort", 6)
    exec(CONFORMANCE, {})


def test_the_pages_moving_pieces_conform_and_play_to_the_end(folder):
    (folder / "breakthrough.py").write_text(MOVING)
    own_games.allow(reference := f"{folder / 'breakthrough.py'}:Breakthrough")
    check_game(make_game(reference, 4))
    start = Position.start(make_game(reference))
    stream = SelfPlay(start, SelfPlayConfig(simulations=2, resign_threshold=1), seed=0, limit=32)
    records = list(stream.play_all(ConstantEvaluator()))
    assert {record.ending for record in records} == {"rules"}
    assert max(len(record.moves) for record in records) > 36
    write_records(folder / "a.sgf", [GameRecord(start.game, start.play_text("c5-c4").moves)])
    assert "B[C5-C4]" in (folder / "a.sgf").read_text()


def test_from_the_rules_to_a_network_and_a_match(folder):
    (folder / "tiny.toml").write_text(TINY_RUN)
    loop = ("loop", "run", *OWN, "--config", "tiny.toml", "--rounds", 1, "--workers", 2)
    run = figures_of(*loop, run=run_plyzero)
    assert run["games"] > 0
    unnamed = call_plyzero("loop", "run", "--rounds", 1)
    assert "only if you give --game snort:Snort" in unnamed.stderr
    match = ("match", "run", "random", "--boardsize", 4, "--games", 4, "--simulations", 2)
    assert figures_of(*match, *OWN, "--out", "match", run=run_plyzero)["games"] == 4
    records = [*(folder / "run").rglob("*.games"), *(folder / "match").rglob("*.sgf")]
    assert "--game module:Class" in call_plyzero("convert", *records, "all.txt").stderr
    assert figures_of("convert", *records, "all.txt", *OWN)["games"] == run["games"] + 4


def test_gtp_plays_it_from_a_file_in_another_folder(folder):
    commands = "boardsize 3\nplay b b2\nplay w a2\nplay w a1\nshowboard\n"
    result = run_plyzero("--game", f"{folder / 'snort.py'}:Snort", stdin=commands, cwd=ROOT)
    assert [reply[0] for reply in result.stdout.strip().split("\n\n")] == list("==?==")
    assert "random playouts" in result.stderr


def test_no_file_causes_an_import(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    packed.TENSORS.write(folder / "a.games", {"game": "snort:Snort", "size": "3"}, {})
    (folder / "a.sgf").write_text("(;PZ[snort:Snort]SZ[3])")
    (folder / "a.txt").write_text("#3 x 3 snort:Snort\n")
    for name in ("a.games", "a.sgf", "a.txt"):
        with pytest.raises(InputError, match="only if you give --game"):
            read_records(folder / name)
    with pytest.raises(InputError, match="only if you give --game"):
        LoopConfig(game="snort:Snort").board()
    assert "snort" not in sys.modules


@pytest.mark.parametrize(
    ("reference", "change", "message"),
    [
        ("snrot:Snort", ("", ""), "No module named 'snrot'"),
        ("gone.py:Snort", ("", ""), "no such file"),
        ("snort:Snrot", ("", ""), r"snort\.py has no class Snrot"),
        ("snort:", ("", ""), "module:Class or file.py:Class"),
        ("snort:SnortState", ("", ""), "not a subclass"),
        ("snort:Snort", ("(2, 12)", "(2, twelve)"), r"NameError.*snort\.py, line \d+"),
        ("snort:Snort", ("def legal", "def allowed"), "must define legal"),
        ("snort:Snort", ("size_range", "sizes"), "must define size_range"),
        ("snort:Snort", ('"snort"', '"hex"'), "hex is taken"),
        ("snort:Snort", ("def legal", "territory = len\n    def legal"), "rename its method"),
    ],
)
def test_a_mistake_in_naming_or_declaring_it_is_explained(folder, reference, change, message):
    (folder / "snort.py").write_text(RULES.replace(*change))
    own_games.allow(reference)
    with pytest.raises(InputError, match=message):
        make_game(reference)
