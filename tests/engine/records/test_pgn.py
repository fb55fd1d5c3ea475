import io
import random
from pathlib import Path

import chess.pgn
import pytest

from plyzero.engine.errors import InputError
from plyzero.engine.games import Hex, make_game
from plyzero.engine.position import Position
from plyzero.engine.records.chess import pgn, san
from plyzero.engine.records.file_format import strictly
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord
from plyzero.engine.records.saving import RecordAppender

ANNOTATED = """\ufeff[Event "A \\"quoted\\" [name]"]\r
[White "One"]\r
[Result "0-1"]\r
\r
1.e4 {a (comment) 1-0} e5!? 2. Nf3 $1 (2. f4 exf4 (2... d5) 3. Nf3) 2... Nc6 ; and 3. Bb5\r
3. Bc4 Bc5 4. 0-0 0-1\r
\r
1. d4 *"""


def random_record(name, seed):
    dice, position = random.Random(seed), Position.start(make_game(name))
    while not position.is_over and len(position.moves) < 200:
        position = position.play(dice.choice(position.legal_actions))
    result = position.black_value if position.is_over else None
    return GameRecord(position.game, position.moves, result, black='a "b"\n\\', white="c")


def words_of(record):
    return [
        p.format(move.action) for p, move in zip(record.positions(), record.moves, strict=False)
    ]


@pytest.mark.parametrize("seed", range(6))
def test_python_chess_reads_our_games_and_writes_the_same_moves(seed):
    record = random_record("chess", seed)
    theirs = chess.pgn.read_game(io.StringIO(text := pgn.dumps(record)))
    assert [move.uci() for move in theirs.mainline_moves()] == words_of(record)
    assert text.partition("\n\n")[2].split() == str(theirs).partition("\n\n")[2].split()


@pytest.mark.parametrize("name", ["chess", "gardner-chess"])
def test_games_survive_their_file(name, tmp_path):
    records = [random_record(name, seed) for seed in (1, 2)]
    write_records(path := tmp_path / "games.pgn", records)
    for read, record in zip(read_records(path), records, strict=True):
        assert (read.game, read.moves, read.black) == (record.game, record.moves, 'a "b" \\')
        assert read.black_value == record.black_value


def test_the_main_line_is_found_among_comments_and_variations(tmp_path):
    (path := tmp_path / "annotated.PGN").write_bytes(ANNOTATED.encode())
    first, second = read_records(path)
    assert " ".join(words_of(first)) == "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1"
    assert (first.black, first.black_value, first.ending) == ("One", -1, "resignation")
    assert (words_of(second), second.black_value) == (["d2d4"], None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1. e4 * 1. e4 e5 2. Ke3 *", "game 2: move 2: 'Ke3' is not a legal move"),
        ("1. d4 a6 2. Nf3 a5 3. Nd2 *", "ambiguous"),
        ('[FEN "k7/8/8/8/8/8/8/7R w - - 0 1"] *', "one king"),
        ('[Variant "gardner"] 1. a6 *', "'a6' is not a legal move"),
        ('[Variant "gardner"] 1. Nf3 *', "'Nf3' is not a legal move"),
        ('[Variant "Atomic"] *', "variant 'Atomic'"),
        ('[variant "Crazyhouse"] *', "variant 'Crazyhouse'"),
        ('[GameType "20"] 1. 32-28 *', "not chess"),
        ("1. e4 f5 2. Qh5+ -- *", "move 2: a null move is no answer to a check"),
    ],
)
def test_bad_games_are_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        list(strictly(pgn.games(text)))


def test_other_games_are_refused_before_they_are_played(tmp_path):
    with pytest.raises(InputError, match="hold chess, not hex"):
        RecordAppender(tmp_path / "games.pgn", Hex(4, 4))


def seen_by_python_chess(text):
    game = chess.pgn.read_game(io.StringIO(text))
    assert not game.errors
    return str(game)


@pytest.mark.parametrize(
    "text",
    [
        '[Event "Open"]\n[WhiteElo "2100"]\n[Result "0-1"]\n\n{Before} 1. e4 {a (note)} e5!?'
        " 2. Nf3 $1 (2. f4 exf4 (2... d5 {sharp}) (2... Bc5) 3. Nf3) (2. d4) 2... Nc6 0-1",
        '[SetUp "1"]\n[FEN "4k3/8/8/8/8/8/4P3/4K3 b - - 3 41"]\n\n41... Kd7 42. e4 (42. e3) Kd6 *',
    ],
)
def test_tags_comments_and_variations_survive_pgn_and_sgf(tmp_path, text):
    (path := tmp_path / "a.pgn").write_text(text)
    for name in ("b.pgn", "c.sgf", "d.pgn"):
        write_records(tmp_path / name, read_records(path))
        path = tmp_path / name
    assert seen_by_python_chess(path.read_text()) == seen_by_python_chess(text)


def test_a_game_from_a_fen_is_read_and_kept_from_formats_that_would_misplace_it(tmp_path):
    (record,) = read_records(Path(__file__).parent / "samples/from-fen.pgn")
    assert words_of(record) == ["e2e4", "e8d7"]
    with pytest.raises(InputError, match="only PGN, KIF, CSA and SGF"):
        write_records(tmp_path / "a.games", [record])


def test_a_variation_that_cannot_be_played_is_kept_as_a_comment():
    (record,) = pgn.games("1. e4 e5 (1... c5 2. Ke3 d6 (2... e6)) 2. Nf3 *")
    assert "(1... c5 {Ke3 d6 (e6)}) 2. Nf3" in pgn.dumps(record)


def moves_of(record):
    return " ".join(pgn.dumps(record).partition("\n\n")[2].split())


@pytest.mark.parametrize(
    ("name", "moves"),
    [
        ("black-to-move", "30... Rd1# 0-1"),
        ("null-move", "1. d4 d5 2. c4 -- 3. cxd5 Qxd5 *"),
        ("coordinate-moves", "1. Nc3 d5 2. e4 dxe4 *"),
    ],
)
def test_the_samples_survive_every_format_that_can_hold_them(tmp_path, name, moves):
    path = Path(__file__).parent / f"samples/{name}.pgn"
    for suffix in ("pgn", "sgf", *["moves", "games"] * (name != "black-to-move")):
        write_records(copy := tmp_path / f"a.{suffix}", read_records(path))
        assert list(map(moves_of, read_records(copy))) == [moves]


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ("1. e4 += e5 = 2. Nf3± Nc6+/= ½-½", "1. e4 $14 e5 $10 2. Nf3 $16 Nc6 $14 1/2-1/2"),
        (
            "1 e2-e4 1… ♞f6 2 E4E5 d5 3 exd6ep +\N{EN DASH} 1\N{EN DASH}0",
            "1. e4 Nf6 2. e5 d5 3. exd6 $18 1-0",
        ),
        ("1. e4 f5 2. Qh5+-+ g6N 0.5-0.5", "1. e4 f5 2. Qh5+ $19 g6 $146 1/2-1/2"),
        ('[Result "*"] 1. e4 (1. -- e5) 0000 2. d4 1-0', "1. e4 (1. -- e5) 1... -- 2. d4 1-0"),
        ('[fen "4k3/P7/8/8/8/8/8/4K2R w K - 0 9"] a8N Kd7 e1g1 *', "9. a8=N Kd7 10. O-O *"),
    ],
)
def test_other_spellings(text, moves):
    assert list(map(moves_of, strictly(pgn.games(text)))) == [moves]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('[Result "1-0"] 1. e4 0-1', "taken to be 1-0, but its moves end with 0-1"),
        ("1. f3 e5 2. g4 Qh4# 1-0", "its last move mates for 0-1"),
        ('[Result "+/-"] *', '[Result "+/-"] is unknown'),
    ],
)
def test_a_doubtful_result_is_warned_of(text, warning):
    (record,) = pgn.games(text)
    assert warning in record.warnings[0]


def test_no_tag_is_lost():
    tags = ['[Result "+/-"]', '[Annotator "Gardner"]', '[Variant "From Position"]']
    (record,) = pgn.games(" ".join(tags))
    assert set(tags) <= set(pgn.dumps(record).split("\n"))


@pytest.mark.parametrize("moves", ["1. e4 (1. e4 c5) 1... e5", "1. e4 e5 (1... e5 2. Nf3)"])
def test_a_variation_that_repeats_a_move_does_not_become_the_game(moves):
    (record,) = pgn.games(f"{moves} *")
    written = chess.pgn.read_game(io.StringIO(text := pgn.dumps(record)))
    assert [move.uci() for move in written.mainline_moves()] == ["e2e4", "e7e5"]
    assert len(record.moves) == 2 and ("c5" in text or "Nf3" in text)


@pytest.mark.parametrize(
    "fen",
    [
        "8/7k/8/8/Q2Q4/8/8/Q3K2N w - - 0 1",
        "1n2k3/P1P5/8/3pP3/8/8/8/R3K2R w KQ d6 0 1",
        "r3k2r/8/8/8/1n3n2/8/1p4p1/N2K3R b kq - 0 1",
        "3k4/8/8/8/8/8/8/1R3KR1 w GB - 0 1",
        "6k1/5ppp/8/8/8/4r3/2N1N3/R3K1N1 w - - 0 1",
    ],
)
def test_every_move_has_the_name_that_python_chess_gives_it(fen):
    board, game = chess.Board(fen, chess960="GB" in fen), make_game("chess")
    position = GameRecord(game, (), fen=fen).start()
    for move in board.legal_moves:
        for word in (board.san(move), move.uci()):
            assert san.named(game, position, word)[1:3] == (board.san(move), move.uci())


def test_a_bad_move_late_in_a_long_game_is_found_where_it_stands():
    (error,) = pgn.games("Nf3 Nf6 Ng1 Ng8 " * 40 + "e4 e4")
    assert "move 81: 'e4' is not a legal move" in str(error)


def test_variations_after_one_that_cannot_be_played_keep_their_own_moves():
    text = "1. e4 (1. Ke2 (1. c4) e5) (1. d4 -- -- d5 (2... f5)) -- 2. Nf3 (2. Nc3) *"
    (record,) = strictly(pgn.games(text))
    assert " ".join(pgn.dumps(record).split("\n\n")[1].split()) == (
        "{Ke2 (c4) e5} 1. e4 (1. d4 -- 2. -- d5 (2... f5)) 1... -- 2. Nf3 (2. Nc3) *"
    )


def test_a_comment_keeps_the_spaces_inside_its_brackets():
    (record,) = strictly(pgn.games("1. e4 {a ( b ) : )} (1. d4) *"))
    assert "1. e4 {a ( b ) : )} (1. d4) *" in pgn.dumps(record)


def test_a_comment_in_a_variation_that_cannot_be_played_keeps_its_own_brace():
    (record,) = strictly(pgn.games("1. e4 (1. Ke2 {a {b}) *"))
    assert "C[Ke2 a {b]" in record.sgf
