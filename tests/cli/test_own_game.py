import contextlib
import re
import sys
import textwrap

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import ROOT, TINY_RUN, call_plyzero, figures_of, run_plyzero

from plyzero.cli.terminal_board import board_text
from plyzero.engine import games
from plyzero.engine.compiler.kernel import UnsupportedError, compile_kernel
from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.engine.games.conformance import check_game
from plyzero.engine.games.hex.rules import NEIGHBOURS
from plyzero.engine.play.live_game import LiveGame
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
OWN = ("--game", "y:Y")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A user's working directory, and a process that has heard of no game of theirs."""
    (tmp_path / "y.py").write_text(RULES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(own_games, "_allowed", [])
    monkeypatch.setattr(games, "_registered", {})
    yield tmp_path
    sys.modules.pop("y", None)


def test_the_pages_game_is_short_and_conforms():
    assert len(RULES.splitlines()) < 80
    assert (ROOT / "examples" / "y.py").read_text().endswith(RULES)
    own_games.allow("y:Y")
    assert make_game("y:Y") == make_game("y", 9)
    exec(CONFORMANCE, {})


def has_y(stones):
    """By flood fill, on the triangle below the rising diagonal."""
    last, left = len(stones) - 1, set(zip(*np.nonzero(stones), strict=True))
    while left:
        chain = [left.pop()]
        for row, column in chain:
            touching = {(row + down, column + right) for down, right in NEIGHBOURS} & left
            left -= touching
            chain += touching
        if all(last in side for side in zip(*((r, c, r + c) for r, c in chain), strict=True)):
            return True
    return False


def test_y_is_won_by_a_chain_to_all_three_sides_and_has_six_symmetries():
    own_games.allow("y:Y")
    game, random = make_game("y", 6), np.random.default_rng(0)
    assert len(np.unique(game.symmetries(), axis=0)) == 6
    for _ in range(30):
        position = Position.start(game)
        while not position.is_over:
            position = position.play(int(random.choice(position.legal_actions)))
            stones = game.stones(position.state)
            assert game.outcome(position.state).black_value == has_y(stones > 0) - has_y(stones < 0)


def test_the_terminal_draws_the_triangle_and_names_the_sides():
    own_games.allow("y:Y")
    position = Position.start(make_game("y", 3)).play_text("c3").play_text("a1")
    assert textwrap.dedent(board_text(LiveGame.after(position), False).plain).splitlines() == [
        "    3  X  3",
        "  2  .   .  2",
        "1 (O)  .   .  1",
        "     A   B   C",
    ]
    assert (position.mover_name, position.play_text("b1").gtp_colour) == ("red", "white")


@pytest.mark.parametrize(
    ("expression", "is_native"),
    [
        ("jnp.roll(jnp.flip(x), 1) + jnp.cumsum(x) + jnp.bitwise_count(x) + x.argmax()", True),
        ("jnp.clip(x.at[x[0]].max(3), 0, 5) + jnp.round(jnp.tanh(x * 0.5)).astype(int)", True),
        ("jax.lax.fori_loop(0, x[1], lambda i, x: x << 1, x) + x.prod()", True),
        ("jax.lax.cond(x[0] > 0, jnp.flip, jnp.abs, x)", True),
        *((text, False) for text in ("jnp.sort(x)", "x * (x @ x)", "jnp.cumprod(x)")),
    ],
)
def test_the_page_says_which_operations_are_native(expression, is_native):
    traced = jax.make_jaxpr(eval(f"lambda x: {expression}", {"jax": jax, "jnp": jnp}))(
        jnp.arange(4)
    )
    with contextlib.nullcontext() if is_native else pytest.raises(UnsupportedError):
        compile_kernel(traced, 0)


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
    assert "only if you give --game y:Y" in unnamed.stderr
    match = ("match", "run", "random", "--boardsize", 4, "--games", 4, "--simulations", 2)
    assert figures_of(*match, *OWN, "--out", "match", run=run_plyzero)["games"] == 4
    records = [*(folder / "run").rglob("*.games"), *(folder / "match").rglob("*.sgf")]
    assert "--game module:Class" in call_plyzero("convert", *records, "all.txt").stderr
    assert figures_of("convert", *records, "all.txt", *OWN)["games"] == run["games"] + 4


def test_gtp_plays_it_from_a_file_in_another_folder(folder):
    commands = "boardsize 3\nplay b b2\nplay w a2\nplay w a1\nshowboard\n"
    result = run_plyzero("--game", f"{folder / 'y.py'}:Y", stdin=commands, cwd=ROOT)
    assert [reply[0] for reply in result.stdout.strip().split("\n\n")] == list("==?==")
    assert "random playouts" in result.stderr


def test_no_file_causes_an_import(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    packed.TENSORS.write(folder / "a.games", {"game": "y:Y", "size": "3"}, {})
    (folder / "a.sgf").write_text("(;PZ[y:Y]SZ[3])")
    (folder / "a.txt").write_text("#3 x 3 y:Y\n")
    for name in ("a.games", "a.sgf", "a.txt"):
        with pytest.raises(InputError, match="only if you give --game"):
            read_records(folder / name)
    with pytest.raises(InputError, match="only if you give --game"):
        LoopConfig(game="y:Y").board()
    assert "y" not in sys.modules


@pytest.mark.parametrize(
    ("reference", "change", "message"),
    [
        ("why:Y", ("", ""), "No module named 'why'"),
        ("gone.py:Y", ("", ""), "no such file"),
        ("y:Why", ("", ""), r"y\.py has no class Why"),
        ("y:", ("", ""), "module:Class or file.py:Class"),
        ("y:YState", ("", ""), "not a subclass"),
        ("y:Y", ("(2, 19)", "(2, twelve)"), r"NameError.*y\.py, line \d+"),
        ("y:Y", ("def legal", "def allowed"), "must define legal"),
        ("y:Y", ("size_range", "sizes"), "must define size_range"),
        ("y:Y", ('"y"', '"hex"'), "hex is taken"),
        ("y:Y", ("def legal", "territory = len\n    def legal"), "rename its method"),
    ],
)
def test_a_mistake_in_naming_or_declaring_it_is_explained(folder, reference, change, message):
    (folder / "y.py").write_text(RULES.replace(*change))
    own_games.allow(reference)
    with pytest.raises(InputError, match=message):
        make_game(reference)
