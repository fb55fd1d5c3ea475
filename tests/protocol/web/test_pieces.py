"""In Chromium: chess, shogi and their small forms."""

import pytest
from playwright.sync_api import expect
from support.page import (
    PHONE,
    downloaded,
    enter,
    listed_moves,
    press,
    saved_file,
    settled,
    start,
    stop_analysis,
    upload,
)

FOOLS_MATE = '[White "Ann"]\n[Black "Bo"]\n[Result "0-1"]\n\n1. f3 e5 2. g4 Qh4# 0-1\n'


def spot(name):
    return f"[data-spot='{name}']"


def tap(page, *spots):
    for name in spots:
        page.tap(spot(name))
    settled(page)


def pieces_at(page, *spots):
    return [page.get_attribute(f"[data-at='{name}']", "data-piece") for name in spots]


def test_chess_by_drag_and_by_two_clicks(page, tmp_path):
    start(page, "chess")
    page.drag_and_drop(spot("6,4"), spot("4,4"))
    expect(listed_moves(page)).to_have_text(["e4"])
    page.click(spot("0,6"))
    expect(page.locator(".goes")).to_have_count(2)
    page.click(spot("2,5"))
    expect(listed_moves(page)).to_have_text(["e4", "Nf6"])
    page.drag_and_drop(spot("7,0"), spot("3,3"))  # no move of that rook's
    enter(page, "g1f3", "Nxe4", "Be2", "e6")
    page.drag_and_drop(spot("7,4"), spot("7,6"))
    expect(listed_moves(page)).to_have_text(["e4", "Nf6", "Nf3", "Nxe4", "Be2", "e6", "O-O"])
    assert pieces_at(page, "7,5", "7,6", "4,4") == ["R", "K", "n"]
    before = page.locator(spot("7,6")).bounding_box()["y"]
    press(page, "#flip")
    assert page.locator(spot("7,6")).bounding_box()["y"] < before
    assert saved_file(page)[0] == "chess.pgn" and len(downloaded(page, tmp_path).moves) == 7


def test_a_promotion_is_chosen_on_a_phone(open_page):
    stop_analysis(page := open_page(**PHONE))
    enter(page, '[FEN "8/P6k/8/8/8/8/1R6/K7 w - - 0 1"] *')
    tap(page, "1,0", "0,0")
    expect(page.locator("#board [data-move]")).to_have_count(4)
    page.tap("[data-move=a7a8n]")
    expect(listed_moves(page)).to_have_text(["a8=N"])
    enter(page, "7k/8/8/8/8/8/8/K6R b - - 0 1")
    expect(page.locator("#board .check")).to_have_count(1)
    expect(page.locator("#status")).to_have_text("Black to move")


def test_an_uploaded_pgn_names_its_winner_and_its_players(page):
    upload(page, "fool.pgn", FOOLS_MATE)
    expect(page.locator("#status")).to_have_text("Black wins")
    expect(page.locator(".player b")).to_have_text(["Ann", "Bo"])
    expect(page.locator(".player small")).to_have_text(["White", "Winner"])
    expect(page.locator("#games b")).to_have_text("B+")
    name, content = saved_file(page)
    assert name == "fool.pgn" and content.endswith(b"1. f3 e5 2. g4 Qh4# 0-1\n\n")


@pytest.mark.parametrize(
    ("game", "moves", "tried", "name"),
    [("chess", "e4", "e5 Nf3", "chess.pgn"), ("shogi", "7g7f", "3c3d P2g-2f", "shogi.kif")],
)
def test_moves_tried_at_the_end_stay_a_variation_in_the_games_own_format(
    page, tmp_path, game, moves, tried, name
):
    start(page, game)
    enter(page, moves)
    stop_analysis(page)
    enter(page, *tried.split())
    record = downloaded(page, tmp_path)
    assert (saved_file(page)[0], len(record.moves), record.sgf.count(";B[")) == (name, 1, 2)


def test_shogi_has_a_choice_of_promotion_and_drops(open_page):
    start(page := open_page(**PHONE), "shogi")
    tap(page, "6,2", "5,2")
    tap(page, "2,6", "3,6")
    tap(page, "7,1", "1,7")
    expect(page.locator("#board [data-move]")).to_have_count(2)
    page.tap("[data-move='8h2b+']")
    expect(page.locator("[data-at='1,7']")).to_have_attribute("data-piece", "+B")
    tap(page, "0,6", "1,7")
    tap(page, "*B", "4,4")
    expect(listed_moves(page)).to_have_text(["P7g-7f", "P3c-3d", "B8hx2b+", "S3ax2b", "B*5e"])
    assert pieces_at(page, "4,4", "1,7", "*B") == ["B", "s", "b"]


def test_the_engine_plays_a_small_game_and_its_analysis_is_arrows(page):
    start(page, "animal-shogi", black="engine", black_level="1")
    expect(page.locator("#status")).to_have_text("Your move")
    own, other = (page.locator(f"[data-piece={lion}]").bounding_box() for lion in "lL")
    assert own["y"] > other["y"]
    page.click("#review")
    expect(page.locator(".move.best .arrow")).to_have_count(1)
