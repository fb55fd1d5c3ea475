import json
import random
from dataclasses import replace

import pytest
from click.testing import CliRunner

from plyzero.cli.book import _digest
from plyzero.cli.book import book as book_command
from plyzero.engine.errors import InputError
from plyzero.engine.games import WHITE, Hex
from plyzero.engine.play.book import read_book, swap_map
from plyzero.engine.play.session import Session
from plyzero.engine.position import Position
from plyzero.engine.search.searcher import Control
from plyzero.engine.settings import Settings
from plyzero.engine.support.files import exclusive_file
from plyzero.models.catalogue import BOOKS_FOLDER, load_evaluator, shipped_books

START = Position.start(Hex(4, 4))
WINNERS = {"d1", "c2", "b3", "a4"}


def grow(*arguments):
    return CliRunner().invoke(book_command, [*map(str, arguments), "--json"])


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("book") / "four.json"
    assert not grow(path, "--boardsize", 4, "--simulations", 300, "--positions", 5).exception
    return path


def test_a_book_grows_on_and_maps_the_winning_first_moves(file):
    result = grow(
        file, "--positions", 20, "--games", 3, "--map", picture := file.with_suffix(".png")
    )
    assert json.loads(result.stdout)["positions"] == 20 and picture.read_bytes()[1:4] == b"PNG"
    book = read_book(file)
    rates = swap_map(book)
    assert {START.format(action) for action, rate in rates.items() if rate > 0.5} == WINNERS
    assert list(rates.values()) == list(rates.values())[::-1]
    assert sum(len(line) == 1 for line in book.entries) == 8
    assert len(book.trials) >= 6 and {games for _, games in book.trials.values()} == {3}
    swapped = START.with_turn(WHITE).play_text("b1")
    assert book.value_of(swapped) == book.value_of(START.play_text("a2"))
    assert sorted(path.name for path in file.parent.iterdir()) == ["four.json", "four.png"]


def test_the_engine_plays_and_swaps_from_a_book(file):
    grow(file, "--positions", 20)
    settings = Settings(2, max_time=0, book=str(file), use_solver=False)
    session = Session(START.game, load_evaluator(None, START.game), settings)
    assert len({START.format(session.decide(START, Control())) for _ in range(20)} & WINNERS) > 1
    assert session.decide(START.play_text("b3"), Control(), allow_swap=True) == "swap"
    assert session.last_report is None
    assert session.decide(START.play_text("a1"), Control(), allow_swap=True) != "swap"
    with pytest.raises(InputError, match="missing"):
        Session(START.game, session.evaluator, replace(settings, book="missing.json"))


def test_a_second_run_is_refused_by_whatever_link_it_names_the_book(file, tmp_path):
    (link := tmp_path / "link.json").symlink_to(file)
    before = file.read_bytes()
    with exclusive_file(file):
        assert "is in use" in str(grow(link, "--positions", 99).exception)
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda text: text[:-9], "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade"),
        (lambda text: text.replace('"a1"', '"z9"'), "z9"),
        (lambda text: text.replace('"network": "', '"network": "0'), "another network"),
        (lambda text: "My notes", "not a plyzero book"),
    ],
)
def test_another_file_is_refused_and_kept(file, tmp_path, change, cause):
    (other := tmp_path / "other.json").write_text(text := change(file.read_text()))
    assert cause in str(grow(other, "--positions", 99).exception)
    assert other.read_text() == text


@pytest.mark.parametrize("side", [11, 13, 14, 15, 19])
def test_a_shipped_book_knows_every_first_move_and_opens_evenly(side):
    game = Hex(side, side)
    book, lots = shipped_books(None)(game), random.Random(0)
    rates = swap_map(book)
    openings = {book.even_opening(Position.start(game), lots) for _ in range(30)}
    assert len(rates) == side**2 and len(openings) > 1
    assert all(0.4 < rates[action] < 0.6 for action in openings)
    assert book.network == _digest(None, game), f"grow the books in {BOOKS_FOLDER} again"
    assert shipped_books("mine.safetensors")(game) is None
