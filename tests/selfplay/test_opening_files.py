import itertools

import pytest
from support import SMALL_BOARD

from plyzero.engine.errors import InputError
from plyzero.engine.games import WHITE, make_game
from plyzero.selfplay.match.fixtures import openings_for
from plyzero.selfplay.match.opening_files import CHECKED_AHEAD, read_openings
from plyzero.selfplay.match.referee import Fixture

GOMOKU, GO, CHESS = make_game("gomoku", 9), make_game("go", 9), make_game("chess")
FEN = "rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq -"


@pytest.fixture
def read(tmp_path):
    def read(text, game, name="openings.txt", **options):
        (tmp_path / name).write_text(text)
        return list(read_openings(tmp_path / name, game, **options))

    return read


def played(opening):
    return Fixture(0, ("", ""), opening).live_game()


def test_lines_are_read_loosely_and_then_extended(tmp_path, read):
    (path := tmp_path / "openings.txt").write_text("# mine\r\nA1, b2\r\n\r\nc3 # why\r\n", "utf-16")
    openings = openings_for(SMALL_BOARD, read_openings(path, SMALL_BOARD), seed=0)
    lines = [[move.action for move in next(openings).moves] for _ in range(10)]
    assert lines[:2] == [[0, 5], [10]]
    assert [line[:-1] for line in lines[2:]] == lines[:2] * 4
    assert len(set(map(tuple, lines))) == 10


@pytest.mark.parametrize(
    "text", ["e5i1f4", "0,0, 4,-4, 1,-1", "E5 J9 F6", "(;GM[4]SZ[9];B[ee];W[ia];B[fd])"]
)
def test_gomokus_forms_agree(read, text):
    assert played(*read(text, GOMOKU)).words() == ["E5", "J9", "F6"]


def test_an_epd_is_the_start_of_the_game_and_of_its_record(read):
    given = read(f'{FEN} id "a # b";\n{FEN} 7 30\n', CHESS, "book.epd")
    openings = list(itertools.islice(openings_for(CHESS, given, 0), 3))
    fens = [played(opening).tree.root.text("FEN") for opening in openings]
    assert fens == [f"{FEN} 0 1", f"{FEN} 7 30", f"{FEN} 0 1"]
    assert played(openings[2]).position.digest() == openings[2].digest() != given[0].digest()


def test_a_pgn_gives_each_games_first_moves(read):
    text = f'1. e4 e5 (1... c5) 2. Nf3 *\n\n[FEN "{FEN} 0 2"]\n\n2. f4 exf4 3. Nf3 1-0\n'
    first, second = map(played, read(text, CHESS, "book.pgn", plies=2))
    assert (first.words(), second.words()) == (["e2e4", "e7e5"], ["f2f4", "e5f4"])


def test_an_sgfs_handicap_stays_set_up(read):
    live = played(*read("(;GM[1]SZ[9]HA[2]AB[cc][gg]PL[W])", GO, "book.sgf"))
    assert (live.record().setup, live.position.to_play) == (2, WHITE)


@pytest.mark.parametrize(
    ("text", "game", "cause"),
    [
        ("a1\nb2 b2\n", SMALL_BOARD, "line 2: illegal move"),
        ("# none\n", SMALL_BOARD, "holds no openings"),
        ("0,0, 5,0", GOMOKU, "line 1: 5,0 is not on the 9x9 board"),
        ("0,0, 1", GOMOKU, "come in pairs"),
        ("(;GM[1]SZ[9];B[aa])", GOMOKU, "game 1: it is of go 9x9"),
        ('[White "?"]\n1. f3 e5 2. g4 Qh4# 0-1', CHESS, "game 1: it is played to its end"),
        (FEN, SMALL_BOARD, "hex has no such notation"),
    ],
)
def test_a_mistake_is_named(read, text, game, cause):
    with pytest.raises(InputError, match=cause):
        read(text, game)


def test_a_bad_line_far_into_a_file_does_not_end_the_match(read):
    assert len(read("a1\n" * CHECKED_AHEAD + "z9\nb2\n", SMALL_BOARD)) == CHECKED_AHEAD + 1
