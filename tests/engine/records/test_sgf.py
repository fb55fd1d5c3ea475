import pytest
from support import call_plyzero, figures_of

from plyzero.engine.position import Position
from plyzero.engine.records import sgf
from plyzero.engine.records.file_format import Assumed
from plyzero.engine.records.formats import read_records
from plyzero.engine.records.hex import mohex

CLEAN = "(;AP[HexGui:0.10.GIT]FF[4]GM[11]SZ[5]PB[Ren\xe9e];B[a2];W[swap-pieces];B[c3];W[resign])"


def summary(record):
    name = Position.start(record.game).format
    return " ".join(f"{'BW'[colour]}:{name(action)}" for colour, action in record.moves)


def read_one(text):
    (record,) = sgf.loads(text)
    return record


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("latin-1"),
        CLEAN.replace(";", "\r\n;").encode(),
        f"From: a friend [not a value\n\n{CLEAN}\nRegards".encode(),
        CLEAN.replace("B[a2]", "b[A2]").replace("SZ", "sz").replace("swap", "SWAP").encode(),
        CLEAN.replace("a2", "ab").replace("c3", "cc").encode(),
        CLEAN.replace(";B[c3];W[resign]", "(;B[c3]C[a \\] (;B[e5\\]];W[resign])(;B[d4])").encode(),
    ],
)
def test_files_as_people_have_them_read_like_clean_ones(tmp_path, data):
    (tmp_path / "game.sgf").write_bytes(data)
    (record,) = read_records(tmp_path / "game.sgf")
    assert (summary(record), record.swap, record.black) == ("W:b1 B:c3", "pieces", "Ren\xe9e")
    assert (record.black_value, record.ending) == (1, "resignation")


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ("(;GM[11]SZ[5];B[a2];W[swap-pieces];W[c3])", "B:a2 W:c3"),
        ("(;AP[HexGui:0.9]GM[11]SZ[5];B[a2];W[swap-pieces])", "B:a2"),
        ("(;GM[11]SZ[5];B[a2];W[swap];W[pass];B[c3])", "B:a2 B:c3"),
        ("(;FF[4]EV[hex.ch]SZ[13]RE[B];W[mf];B[swap];W[kj];B[resign])", "W:f13 B:k10"),
        ("(;GM[11]SZ[5:3];AB[a1][e3]AW[b2]PL[W];W[c1])", "B:a1 B:e3 W:b2 W:c1"),
        ("(;GM[11]SZ[5];B[a1];W[b1];AE[a1]AB[b1];W[a1])", "B:b1 W:a1"),
    ],
)
def test_dialects_are_read_and_survive_being_written(text, moves):
    record = read_one(text)
    again = read_one(sgf.dumps(record))
    assert summary(record) == summary(again) == moves
    assert (again.swap, again.setup, again.black_value) == (
        record.swap,
        record.setup,
        record.black_value,
    )


def test_little_golems_result_is_for_the_first_player():
    assert read_one("(;FF[4]EV[x]SZ[13]RE[B];W[mf];B[aa];W[kj];B[resign])").black_value == 1
    assert read_one("(;FF[4]EV[x]SZ[13]RE[W];W[mf];B[aa])").black_value == -1


def test_a_winner_who_resigns_has_still_won():
    assert read_one("(;GM[11]SZ[2];B[a1];W[b1];B[a2];B[resign])").black_value == 1


def test_a_game_can_be_cut_short():
    tree = next(sgf.trees(CLEAN))
    assert [summary(tree.record(node)) for node in tree.main_line()[:3]] == ["", "B:a2", "W:b1"]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (CLEAN[:-1], "game 2: unexpected end"),
        (CLEAN[:-9], "game 2: unexpected"),
        (CLEAN.replace("c3", "b1"), r"game 2: move 3: illegal move: black b1 \(occupied\)"),
        (CLEAN.replace("c3", "f3"), "game 2: move 3: f3 is not a cell"),
        (CLEAN.replace("c3", "swap"), "game 2: move 3: a swap must"),
        (CLEAN.replace("SZ[5]", "SZ[50]"), "game 2: unacceptable size"),
        ("(;GM[6];B[cc])", r"game 2: it is not a game that plyzero plays, but has GM\[6\]"),
    ],
)
def test_damage_names_the_file_the_game_and_the_cause(tmp_path, second, cause):
    (tmp_path / "two.sgf").write_text(f"{CLEAN}\n{second}\n{CLEAN}")
    with pytest.warns(UserWarning, match=f"two.sgf, {cause}"):
        assert list(map(summary, read_records(tmp_path / "two.sgf"))) == ["W:b1 B:c3"] * 2


def test_a_training_position_teaches_only_its_last_move():
    plain, spread = mohex.games(
        "B[a1] W[b1] 0.5\nB[a1] W[b1][b1:0.5;b2:0.5;] -1\n", Assumed(size="2")
    )
    assert plain.policies.tolist() == [[0, 0, 0, 0], [0, 1, 0, 0]]
    assert spread.policies.tolist() == [[0, 0, 0, 0], [0, 0.5, 0, 0.5]]
    assert (plain.black_value, spread.black_value) == (0.5, -1)


def test_games_are_converted_through_every_format_and_trained_on(tmp_path):
    names = [tmp_path / name for name in ("a.sgf", "b.txt", "c.games", "d.sgf")]
    names[0].write_text(2 * CLEAN.replace("SZ[5]", "SZ[4]"))
    for source, target in zip(names, names[1:], strict=False):  # noqa: RUF007
        counts = {"games": 2, "moves": 4, "black_wins": 2, "white_wins": 0, "draws": 0}
        assert figures_of("convert", source, target) == counts
    assert [(summary(r), r.black_value) for r in read_records(names[-1])] == [("W:b1 B:c3", 1)] * 2
    assert "exists" in call_plyzero("convert", names[0], names[1]).stderr
    tiny = ("--blocks", 1, "--channels", 8, "--batch-size", 16, "--steps", 2)
    assert (
        figures_of("train", *names, "--out", tmp_path / "w.safetensors", *tiny)["positions"] == 16
    )
