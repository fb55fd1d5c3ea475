from dataclasses import replace

import numpy as np
import pytest
from sgfmill import sgf_grammar

from plyzero.engine.errors import InputError
from plyzero.engine.games import Hex
from plyzero.engine.records import sgf
from plyzero.engine.records.file_format import Assumed
from plyzero.engine.records.formats import read_records
from plyzero.engine.records.hex import mohex
from plyzero.engine.records.saving import RecordAppender

TEXT = "#3 x 2 Hex some day\nB[b1] W[c2][a2:0.25;c2:0.75;] B[a2][a2:1.00;] -1.000000\n"
RECORD = next(mohex.games(TEXT, Assumed()))


def test_the_last_number_is_for_whoever_moves_next():
    assert (RECORD.game, RECORD.moves) == (Hex(3, 2), ((0, 1), (1, 5), (0, 3)))
    assert RECORD.black_value == 1
    assert RECORD.policies[:2].tolist() == [[0] * 6, [0, 0, 0, 0.25, 0, 0.75]]
    assert mohex.dumps([RECORD]).split("\n")[1:] == TEXT.split("\n")[1:]


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("some", "\xe9t\xe9").encode("latin-1"),
        TEXT.upper().encode(),
        ("\n" + TEXT.replace(" W", "\t W") + " \n").encode(),
    ],
)
def test_files_read_alike_however_they_were_saved(tmp_path, data):
    (tmp_path / "games.txt").write_bytes(data)
    (record,) = read_records(tmp_path / "games.txt")
    assert (record.moves, record.black_value) == (RECORD.moves, 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("W[c2]", "W[b1]", "line 2: move 2: illegal move"),
        ("[a2:0", "[b1:0", "line 2: move 2: illegal move"),
        ("W[c2]", "W[z9]", "line 2: z9 is not a cell"),
        ("0.25", "nan", "line 2: the share of a2"),
        (" -1.000000", "", "line 2: the line must end with a result"),
        ("#3 x 2", "#33 x 2", "line 1: unacceptable size"),
        ("#3 x 2 Hex", "#", "line 2: a heading"),
    ],
)
def test_damage_is_located(tmp_path, old, new, cause):
    (tmp_path / "games.txt").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=f"games.txt, {cause}"):
        read_records(tmp_path / "games.txt")


@pytest.mark.parametrize("name", ["a.txt", "a.games"])
def test_appending_keeps_earlier_games_even_on_an_interrupt(tmp_path, name):
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt), RecordAppender(tmp_path / name, RECORD.game) as file:
            file.add(RECORD)
            raise KeyboardInterrupt
    records = read_records(tmp_path / name)
    assert [(record.moves, record.black_value) for record in records] == [(RECORD.moves, 1)] * 2
    np.testing.assert_array_equal(records[1].policies, RECORD.policies)


def test_a_file_that_cannot_take_the_games_is_refused_first(tmp_path):
    with RecordAppender(tmp_path / "a.games", RECORD.game) as file:
        file.add(RECORD)
    with pytest.raises(InputError, match="holds hex 3x2"):
        RecordAppender(tmp_path / "a.games", Hex(5, 5))
    with pytest.raises(InputError, match="no folder"):
        RecordAppender(tmp_path / "missing" / "a.txt", Hex(5, 5))


def test_sgf_keeps_names_as_text():
    name = "a];B[a1]\\ \xe9"
    text = sgf.dumps(replace(RECORD, black=name, ending="forfeit"))
    root, *moves = sgf_grammar.parse_sgf_game(text.encode()).sequence
    assert sgf_grammar.text_value(root["PB"][0]).decode() == name
    assert (root["GM"], root["SZ"], root["RE"]) == ([b"11"], [b"3:2"], [b"B+Forfeit"])
    assert moves == [{"B": [b"b1"]}, {"W": [b"c2"]}, {"B": [b"a2"]}]
