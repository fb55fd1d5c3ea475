import pytest
from sgfmill import sgf as sgfmill
from sgfmill import sgf_moves

from plyzero.engine.errors import InputError
from plyzero.engine.games import WHITE, make_game
from plyzero.engine.position import Position
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord

GAME = "(;GM[1]SZ[5]KM[0.5]RE[B+3.5]AB[aa:bb]AW[ee];W[ca];B[de];W[];B[ed];W[tt];B[])"


def read(text):
    return next(sgf.loads(text))


def test_set_up_passes_komi_and_the_players_count_survive_a_round_trip():
    for record in (read(GAME), read(sgf.dumps(read(GAME)))):
        assert (record.setup, len(record.moves), record.komi, record.margin) == (5, 11, 0.5, 3.5)
        assert record.positions()[-1].is_over
    board, plays = sgf_moves.get_setup_and_moves(sgfmill.Sgf_game.from_string(sgf.dumps(record)))
    assert (len(board.list_occupied_points()), plays[0], plays[2]) == (
        5,
        ("w", (4, 2)),
        ("w", None),
    )


def test_a_packed_file_keeps_komi_and_set_up(tmp_path):
    write_records(path := tmp_path / "go.games", [read(GAME)])
    (record,) = read_records(path)
    assert (record.komi, record.setup, record.moves) == (0.5, 5, read(GAME).moves)


def test_later_set_up_leaves_captured_stones_off():
    record = read("(;SZ[5];B[ab];W[aa];B[ba];AE[ab]PL[W])")
    assert (len(record.moves), record.setup, record.next_colour) == (1, 1, WHITE)


@pytest.mark.parametrize(
    ("header", "komi"),
    [("KM[6,5]", 6.5), ("KM[375]AP[foxwq]", 7.5), ("KM[]", None), ("KM[-3]", -3)],
)
def test_komi_as_programs_write_it(header, komi):
    assert read(f"(;SZ[5]{header};B[aa])").komi == komi


@pytest.mark.parametrize(
    ("text", "cause"), [("KM[six]", "KM"), (";B[aa];W[aa]", "move 2.*occupied")]
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(f"(;SZ[5]{text})")


def test_a_declared_character_set_is_used(tmp_path):
    (path := tmp_path / "a.sgf").write_bytes(
        "(;PB[表]CA[Shift_JIS]SZ[5];B[aa])".encode("shift_jis")
    )
    assert read_records(path)[0].black == "表"  # its second byte is a backslash


@pytest.mark.parametrize("name", ["gomoku", "gomoku-exact", "connect4", "tictactoe"])
def test_every_game_comes_back_as_itself(name):
    position = Position.start(make_game(name)).play(0).play(1)
    record = read(sgf.dumps(GameRecord(position.game, position.moves)))
    assert (record.game, record.moves) == (position.game, position.moves)
