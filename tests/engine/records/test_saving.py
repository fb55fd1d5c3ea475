"""No command destroys a file that it did not make."""

import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import SMALL_BOARD, tiny_model

from plyzero.cli.analyze import analyze
from plyzero.cli.convert import convert
from plyzero.cli.td import td
from plyzero.cli.train import train
from plyzero.engine.errors import InputError
from plyzero.engine.position import Move
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord
from plyzero.engine.records.saving import RecordAppender, save_sgf_game
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.match.results import MatchResults

RECORD = GameRecord(SMALL_BOARD, (Move(0, 1),), 1.0)
GAME = sgf.dumps(RECORD)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Its files must be as they were when the test ends."""
    monkeypatch.chdir(tmp_path)
    write_records(Path("in.games"), [RECORD])
    tiny_model().save(Path("w.safetensors"))
    Path("link.games").symlink_to("in.games")
    texts = {"two.sgf": GAME * 2, "two.review.sgf": GAME, "notes.md": f"# Notes\n\nSee {GAME}"}
    for name, text in (texts | {"plot.png": "not a picture"}).items():
        Path(name).write_text(text)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    yield tmp_path
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("command", "arguments", "cause"),
    [
        (train, "in.games --out in.games", "also an input"),
        (train, "two.sgf --out in.games", "a games file"),
        (train, "in.games --out notes.md", "a text file"),
        (train, "in.games --model w.safetensors --out w.safetensors", "also an input"),
        (convert, "in.games link.games --force", "also an input"),
        (convert, "two.sgf w.safetensors --force", "a weights file"),
        (analyze, "two.sgf two.review.sgf --force --model w.safetensors", "also an input"),
        (td, "--out w.safetensors", "a weights file"),
        (td, "--histogram plot.png", "a text file"),
    ],
)
def test_an_input_or_another_kind_of_file_is_refused(folder, command, arguments, cause):
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(command, arguments.split(), catch_exceptions=False)


@pytest.mark.parametrize("name", ["w.safetensors", "notes.md"])
def test_no_game_is_added_to_another_kind_of_file(folder, name):
    with pytest.raises(InputError, match=r"a weights file|not a game record"):
        RecordAppender(folder / name, SMALL_BOARD)


@pytest.mark.parametrize("name", ["w.safetensors", "in.games", "notes.md", "two.sgf"])
def test_printsgf_replaces_no_collection_and_no_other_file(folder, name):
    with pytest.raises(InputError, match="choose another name"):
        save_sgf_game(folder / name, GAME)


def test_printsgf_replaces_a_single_game_and_keeps_it_private(tmp_path):
    save_sgf_game(path := tmp_path / "a.sgf", "(;GM[11])")
    path.chmod(0o600)
    mode = path.stat().st_mode
    save_sgf_game(path, GAME)
    assert (path.read_text(), path.stat().st_mode) == (GAME, mode)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_file_goes_on_in_the_format_and_encoding_that_it_has(tmp_path, encoding):
    (path := tmp_path / "games.txt").write_text("(;GM[11]SZ[4]PB[Renée];B[a1])", encoding)
    with RecordAppender(path, SMALL_BOARD) as appender:
        appender.add(RECORD)
    assert [(r.black, r.moves) for r in read_records(path)] == [
        ("Renée", ((0, 0),)),
        ("", RECORD.moves),
    ]


@pytest.mark.parametrize("name", ["a.games", "a.sgf"])
def test_writers_at_once_lose_no_game(tmp_path, name):
    def add_games():
        for _ in range(10):
            with RecordAppender(tmp_path / name, SMALL_BOARD) as appender:
                appender.add(RECORD)

    with RecordAppender(tmp_path / name, SMALL_BOARD) as earliest:
        threads = [threading.Thread(target=add_games) for _ in range(3)]
        for act in (threading.Thread.start, threading.Thread.join):
            list(map(act, threads))
        earliest.add(RECORD)
    assert len(read_records(tmp_path / name)) == 31
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_device_is_refused_before_any_game():
    with pytest.raises(InputError, match="No space left"):
        RecordAppender(Path("/dev/full"), SMALL_BOARD)


@pytest.mark.parametrize(
    ("name", "begin"),
    [
        ("games/00001.sgf", lambda folder: MatchResults(folder, {})),
        ("results.jsonl", lambda folder: MatchResults(folder, {})),
        ("replay/round-000007-4x4.games", lambda folder: RunFolder(folder).check_usable()),
        ("checkpoints/round-000001.safetensors", lambda folder: RunFolder(folder).check_usable()),
    ],
)
def test_no_match_or_run_begins_among_other_peoples_files(tmp_path, name, begin):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="choose another folder"):
        begin(tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]
