"""Past a limit input is refused by name; below it, long input shares what it can."""

import io
import os
import pickle
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest
from numpy.lib import format as npy
from support import SMALL_BOARD, tiny_model

from plyzero.engine.errors import InputError, describe
from plyzero.engine.games import Go
from plyzero.engine.games.trail import Trail
from plyzero.engine.play.session import Session
from plyzero.engine.position import Move, Position
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records
from plyzero.engine.search.evaluators import PlayoutEvaluator
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.engine.support import limits
from plyzero.engine.support.files import check_writable, read_bytes, write_atomically
from plyzero.models import training
from plyzero.models.resnet import model
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

BOARD = Go(4, 4)
ROOT_NODE = "(;GM[1]SZ[4]"


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("big.sgf", limits.LARGEST_TEXT_FILE),
        ("big.npy", limits.LARGEST_BINARY_FILE),
        ("big.games", limits.LARGEST_BINARY_FILE),
    ],
)
def test_a_file_past_the_limit_is_not_read(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit + 1)  # sparse
    with pytest.raises(InputError, match=f"{name}: it is larger than the limit of"):
        read_records(tmp_path / name)
    (tmp_path / name).unlink()


def test_a_pipe_is_read_up_to_the_limit():
    def read_piped(data):
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb"):
            with os.fdopen(writing, "wb") as pipe:
                pipe.write(data)
            return read_bytes(Path(f"/dev/fd/{reading}"), limit=5)

    assert read_piped(b"12345") == b"12345"
    with pytest.raises(InputError, match="larger than"):
        read_piped(b"123456")


@pytest.mark.parametrize(
    ("piece", "count", "cause"),
    [
        ("(;", limits.DEEPEST_SGF_NESTING, "nested too deeply"),
        (";", limits.MOST_SGF_NODES, "too large"),
        (";B[]", limits.LONGEST_GAME + 1, "too long"),
    ],
)
def test_sgf_past_its_limits_is_refused(piece, count, cause):
    with pytest.raises(InputError, match=f"game 1: .*{cause}: the limit is"):
        next(sgf.loads(f"{ROOT_NODE}{piece * count})"))


def test_a_variation_for_each_of_ten_thousand_moves_is_read_and_written():
    (record,) = sgf.loads(ROOT_NODE + "(;B[](;W[]" * 5000 + ")" * 10_001)
    assert len(record.moves) == 10_000
    assert next(sgf.loads(sgf.dumps(record))).moves == record.moves


def test_a_long_games_positions_share_their_moves():
    trails = [Trail()]
    tracemalloc.start()
    for number in range(10_000):
        trails.append(trails[-1].extended([Move(number % 2, number)], [number + 1]))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1000 * len(trails)  # copies would take 40 kB each
    fork = trails[2].extended([Move(0, 7)], [99_999])
    assert [move.action for move in fork.moves] == [0, 1, 7] and trails[3].last == (0, 2)
    assert fork.have_come([2, 3, 99_999]) == [True, False, True]
    assert trails[3].have_come([2, 3, 4, 99_999]) == [True, True, False, False]


def test_moves_played_together_give_what_they_do_in_turn():
    random, line, repetitions = np.random.default_rng(0), [Position.start(BOARD)], 0
    while len(line) < 400:
        position = line[-1]
        empty = np.flatnonzero(position.state.board == 0).tolist()
        for action in set(empty) - set(position.legal_actions):
            assert line[0].after_all([*position.moves, Move(position.to_play, action)]) is None
            repetitions += "repeats" in BOARD.explain_illegal(position.state, action)
        line.append(position.play(random.choice(position.legal_actions)))
    together = line[0].after_all(line[-1].moves)
    jax.tree.map(np.testing.assert_array_equal, together.state, line[-1].state)
    assert together.legal_actions == line[-1].legal_actions and repetitions


def test_numpy_files_that_claim_to_be_huge_are_refused(tmp_path):
    memo_bomb = pickle.PROTO + b"\3" + pickle.NONE + pickle.LONG_BINPUT + b"\xff\xff\xff\x7f."
    for kind, shape, rest, cause in (
        ("<i8", (10**6, 10**6), b"", "too short for its shape"),
        ("|O", (1,), memo_bomb, "more objects than it could hold"),
    ):
        header = {"descr": kind, "shape": shape, "fortran_order": False}
        npy.write_array_header_1_0(file := io.BytesIO(), header)
        (tmp_path / "1v2.npy").write_bytes(file.getvalue() + rest)
        with pytest.raises(InputError, match=cause):
            read_records(tmp_path / "1v2.npy")


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ({"blocks": 65}, "blocks must be a whole number from 1 to 64"),
        ({"channels": 10**9}, "channels must be a whole number from 4 to 1024"),
        ({"blocks": 1, "channels": 1024}, "has the shape"),
    ],
)
def test_a_weight_file_cannot_declare_a_network_that_it_does_not_hold(tmp_path, shape, cause):
    header = {"game": "hex", "architecture": shape, "provenance": {}}
    model.FORMAT.write(path := tmp_path / "w", header, model.named_arrays(tiny_model().params))
    with pytest.raises(InputError, match=cause):
        model.Model.load(path, SMALL_BOARD)


def test_trees_larger_than_the_memory_are_refused_before_they_are_made():
    session = Session(SMALL_BOARD, PlayoutEvaluator(), Settings())
    with pytest.raises(InputError, match=r"needs 1,099.5 GB of memory.*lower max_memory"):
        session.configure({"max_memory": 2**40})
    assert session.settings == Settings()
    huge = SelfPlayConfig(simulations=100_000, parallel_games=2**20)
    with pytest.raises(InputError, match="lower parallel_games or simulations"):
        SelfPlay(Position.start(SMALL_BOARD), huge, seed=0)


def run_out_of_memory(*_):
    raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory allocating 4096 bytes.")


def test_running_out_of_device_memory_names_the_setting(monkeypatch):
    start, settings = Position.start(SMALL_BOARD), Settings(max_simulations=8)
    searcher, evaluator = Searcher(), PlayoutEvaluator()
    trainer = training.Trainer(tiny_model(), training.TrainingConfig())
    stream = SelfPlay(start, SelfPlayConfig(simulations=4, parallel_games=8), seed=0)
    with monkeypatch.context() as patch:
        patch.setattr("plyzero.engine.search.slices.run_slice", run_out_of_memory)
        patch.setattr("plyzero.selfplay.play.stream.play_moves", run_out_of_memory)
        for work, setting in (
            (lambda: searcher.search(start, evaluator, settings), "max_memory"),
            (lambda: stream.advance(evaluator), "parallel_games"),
            (lambda: trainer.train(map(run_out_of_memory, [0]), None, 0), "batch_size"),
        ):
            with pytest.raises(InputError, match=f"ran out of memory; lower {setting}"):
                work()
    assert searcher.search(start, evaluator, replace(settings, early_stop=False)).simulations == 8


def test_an_output_that_cannot_be_written_is_found_by_trying(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    causes = {"pipe": "not a plain file", "x" * 250: "too long", ".": "a folder"}
    if sys.platform == "linux":  # even root cannot write there
        causes["/proc/out"] = "cannot write"
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            check_writable(tmp_path / name)
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "target").read_text() == "new"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "pipe", "target"]


def test_a_message_stays_one_short_line():
    text = describe(InputError("cannot read \x1b[2J\n" + "x" * 10**6 + ": no such file"))
    assert text.isprintable() and len(text) < 1000 and text.endswith("x: no such file")
