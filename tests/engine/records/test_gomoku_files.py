import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from plyzero.cli.convert import convert
from plyzero.cli.train import train
from plyzero.engine.errors import InputError
from plyzero.engine.games import ExactGomoku, Gomoku, Hex
from plyzero.engine.position import Move
from plyzero.engine.records.formats import read_files, read_records, write_records
from plyzero.engine.records.record import GameRecord
from plyzero.engine.records.saving import RecordAppender
from plyzero.models.resnet.model import Model

BOARD = Gomoku(8, 8)
BLACK_WINS = [0, 8, 1, 9, 2, 10, 3, 11, 4]
WHITE_WINS = [63, 9, 61, 10, 47, 11, 32, 12, 40, 13]
OVERLINE = [0, 8, 1, 9, 2, 10, 4, 12, 5, 13, 3]
DRAW = np.ravel(
    [np.flatnonzero((np.arange(64) // 2 + np.arange(64) // 8) % 2 == side) for side in (0, 1)], "F"
).tolist()
PSQ = "Piskvorky 8x8, 11:11, 0\n" + "".join(f"{c % 8 + 1},{c // 8 + 1},25\n" for c in BLACK_WINS)
TRAILER = "pbrain-first.exe\npbrain-second.exe\n-1\n"


def record_of(cells, result):
    return GameRecord(BOARD, tuple(Move(n % 2, cell) for n, cell in enumerate(cells)), result)


RECORDS = [record_of(BLACK_WINS, 1), record_of(WHITE_WINS, -1), record_of(DRAW, 0)]


def summary(records):
    return [([move.action for move in record.moves], record.black_value) for record in records]


def save_lists(path, *games):
    np.save(path, np.array([np.array(cells) for cells in games], object), allow_pickle=True)
    return path


def test_move_lists_are_read_in_both_layouts(tmp_path):
    records = read_records(save_lists(tmp_path / "19v20.npy", BLACK_WINS, WHITE_WINS, DRAW))
    assert summary(records) == summary(RECORDS)
    assert (records[0].game, records[0].black, records[0].white) == (BOARD, "19", "20")
    np.save(tmp_path / "plain.npy", np.array([DRAW, DRAW]))
    for path in (tmp_path / "plain.npy", save_lists(tmp_path / "table.npy", DRAW, DRAW)):
        assert summary(read_records(path)) == [(DRAW, 0)] * 2


def test_written_move_lists_are_what_numpy_reads(tmp_path):
    write_records(tmp_path / "1v2.npy", RECORDS)
    rows = np.load(tmp_path / "1v2.npy", allow_pickle=True)
    assert [row.tolist() for row in rows] == [BLACK_WINS, WHITE_WINS, DRAW]
    assert summary(read_records(tmp_path / "1v2.npy")) == summary(RECORDS)
    write_records(tmp_path / "1v2.npy", RECORDS[2:] * 3)
    assert np.load(tmp_path / "1v2.npy").shape == (3, 64)


def test_a_pickle_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.save(tmp_path / "1v2.npy", np.array([MakesFolder()], object), allow_pickle=True)
    with pytest.raises(InputError, match="mkdir, which is no part of an array"):
        read_records(tmp_path / "1v2.npy")
    (tmp_path / "bare.npy").write_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises(InputError, match="not a NumPy file"):
        read_records(tmp_path / "bare.npy")
    assert not (tmp_path / "ran").exists()


def test_every_truncation_of_a_pickle_is_refused(tmp_path):
    whole = save_lists(tmp_path / "1v2.npy", BLACK_WINS, WHITE_WINS).read_bytes()
    for length in range(len(whole)):
        (tmp_path / "1v2.npy").write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged"):
            read_records(tmp_path / "1v2.npy")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([0, 64], "game 2: move 2 is not on a board of 8x8.*--boardsize"),
        ([0, 1, 0], "move 3 is on an occupied cell"),
        ([*OVERLINE, 20], "move 12 comes after the end"),
        ([0.5, 1.0], "not lists of integers"),
    ],
)
def test_a_bad_move_list_is_named(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        read_records(save_lists(tmp_path / "1v2.npy", BLACK_WINS, cells))


def test_a_batch_has_the_published_layout_and_reads_back(tmp_path):
    write_records(tmp_path / "s.npy", RECORDS[::-1])
    s, pie, z = (np.load(tmp_path / f"{name}.npy") for name in ("s", "pie", "z"))
    assert [(a.shape, a.dtype) for a in (s, pie, z)] == [
        ((83, 8, 8, 2), np.float32),
        ((83, 64), np.float64),
        ((83,), np.int64),
    ]
    assert np.argwhere(s[3]).tolist() == [[0, 0, 1], [0, 1, 1], [1, 0, 0]]
    assert z[:11].tolist() == [1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1] and not z[19:].any()
    np.save(tmp_path / "z.npy", z * 0.97 ** np.arange(83))
    for paths in ([tmp_path], sorted(tmp_path.iterdir()), [tmp_path / "pie.npy"]):
        assert summary(read_files(paths)) == summary(RECORDS)
    assert np.array_equal(read_files([tmp_path])[0].policies, pie[:9])


def test_the_unstored_last_move_is_one_that_wins(tmp_path):
    policies = RECORDS[0].learned_policies()
    policies[-1, [4, 40]] = 0.25, 0.75
    write_records(tmp_path / "s.npy", [replace(RECORDS[0], policies=policies)])
    assert summary(read_records(tmp_path / "s.npy")) == [(BLACK_WINS, 1)]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("z", lambda z: z[:-1], "do not fit"),
        ("z", abs, "different winners"),
        ("s", lambda s: s[::-1], "does not begin with an empty board"),
        ("s", lambda s: s[..., ::-1], "game 1, from row 0.*do not follow"),
        ("pie", lambda pie: pie * np.nan, "shares from 0 to 1"),
    ],
)
def test_a_bad_batch_is_named(tmp_path, name, change, message):
    write_records(tmp_path / "s.npy", RECORDS)
    np.save(tmp_path / f"{name}.npy", change(np.load(tmp_path / f"{name}.npy")))
    with pytest.raises(InputError, match=message):
        read_records(tmp_path / "s.npy")


def test_games_are_added_to_a_batch_and_other_games_are_refused(tmp_path):
    for record in RECORDS:
        with RecordAppender(tmp_path / "s.npy", BOARD) as appender:
            appender.add(record)
    assert summary(read_records(tmp_path / "s.npy")) == summary(RECORDS)
    with pytest.raises(InputError, match="not hex"):
        RecordAppender(tmp_path / "s.npy", Hex(8, 8))
    with pytest.raises(InputError, match="no result"):
        write_records(tmp_path / "s.npy", [record_of([0, 1], None)])
    assert len(read_records(tmp_path / "s.npy")) == 3


@pytest.mark.parametrize(
    "data",
    [
        (PSQ + TRAILER).encode(),
        (PSQ + TRAILER).replace("\n", "\r\n").encode("utf-16"),
        (PSQ.replace(",25", "").replace(",", ", ").upper() + TRAILER).encode("utf-8-sig"),
        ("\n" + PSQ + TRAILER + "0,Freestyle\n").replace("\n", " \n\n").encode(),
    ],
)
def test_psq_reads_alike_however_it_was_saved(tmp_path, data):
    (tmp_path / "game.psq").write_bytes(data)
    (record,) = read_records(tmp_path / "game.psq")
    assert summary([record]) == [(BLACK_WINS, 1)]
    assert (record.black, record.white) == ("pbrain-first.exe", "pbrain-second.exe")


def test_psq_keeps_who_began_and_finds_the_rule(tmp_path):
    (tmp_path / "game.psq").write_text(PSQ.replace(", 0", ", 1") + TRAILER)
    assert read_records(tmp_path / "game.psq")[0].black == "pbrain-second.exe"
    write_records(tmp_path / "game.psq", [record_of([*OVERLINE, 20], None)])
    (record,) = read_records(tmp_path / "game.psq")
    assert (record.game, summary([record])) == (ExactGomoku(8, 8), [([*OVERLINE, 20], None)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PSQ.replace("2,1,25", "2;1"), "line 4: '2;1' is not a move"),
        (PSQ.replace("5,1,25", "5,"), "line 10: '5,' is not a move"),
        (PSQ.replace("2,1,25", "0,1,25"), "line 4: .*counted from 1"),
        (PSQ.partition("\n")[2], "heading"),
    ],
)
def test_a_bad_psq_line_is_named(tmp_path, text, message):
    (tmp_path / "game.psq").write_text(text)
    with pytest.raises(InputError, match=message):
        read_records(tmp_path / "game.psq")


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def test_convert_and_train_take_these_files(tmp_path):
    lists = save_lists(tmp_path / "1v2.npy", BLACK_WINS, WHITE_WINS, DRAW)
    (tmp_path / "z.npy").write_text("precious")
    with pytest.raises(InputError, match=r"z\.npy exists"):
        run(convert, lists, tmp_path / "s.npy")
    assert '"draws": 1' in run(convert, lists, tmp_path / "s.npy", "--force", "--json").stdout
    out, tiny = tmp_path / "out.safetensors", ("--blocks", 1, "--channels", 8, "--batch-size", 16)
    result = run(train, tmp_path, "--out", out, "--steps", 1, *tiny)
    assert result.exit_code == 0, result.output
    assert Model.load(out, ExactGomoku(15, 15)).provenance["positions"] == 2 * 83
    (tmp_path / "hex.txt").write_text("#1 x 1 Hex\nB[a1] -1\n")
    with pytest.raises(InputError, match="one game, not gomoku and hex"):
        run(train, lists, tmp_path / "hex.txt", "--out", out)
