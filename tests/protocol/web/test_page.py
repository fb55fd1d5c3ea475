"""The page, in Chromium."""

import re
import threading

import pytest
from playwright.sync_api import expect
from support import wait_until
from support.page import downloaded, listed_moves, pause, play, reload, start, switch_to, upload
from support.toy_games import Noughts

from plyzero.engine.games import GAMES

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>Eve</b>"


def test_a_whole_game_against_the_engine_by_clicking(page, tmp_path):
    status, turns = page.locator("#status"), 0
    while "wins" not in status.inner_text():
        page.locator("#board [data-move]").first.click()
        expect(listed_moves(page).nth(turns)).to_be_attached()
        expect(status).to_have_text(re.compile("Your move|wins"))
        turns += 2
    record = downloaded(page, tmp_path)
    end = record.positions()[-1]
    assert end.is_over and record.black == "human" and record.white == "plyzero level 1 (hex)"
    assert [end.format(move.action) for move in record.moves] == listed_moves(
        page
    ).all_inner_texts()
    expect(status).to_have_text("Black wins" if end.black_value > 0 else "White wins")
    expect(page.locator(".placed")).to_have_count(len(record.moves))
    expect(page.locator(".last")).to_have_count(1)
    assert len(page.get_attribute(".winning .core", "points").split()) > 7
    expect(page.locator("#board [data-move]")).to_have_count(0)


def test_hint_undo_resign_and_a_typed_move(page):
    page.click("#hint")
    expect(page.locator("#status")).to_have_text(re.compile(r"Hint: [a-g][1-7]"))
    expect(page.locator(".mark.hint")).to_have_count(1)
    page.fill("#typed-move input", "z9")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("z9 is not a cell of the 7x7 board")
    page.fill("#typed-move input", "D4")
    page.keyboard.press("Enter")
    expect(page.locator("#counter")).to_have_text("2 / 2")
    page.click("#resign")
    expect(page.locator("#status")).to_have_text("White wins by resignation")
    pause(page)
    page.click("#undo")
    expect(page.locator("#status")).to_have_text("Your move")
    page.keyboard.press("u")
    expect(page.locator("#counter")).to_have_text("0 / 0")


def test_a_key_counts_at_once_when_the_dialog_has_closed(page):
    page.click("#new-game")
    page.locator("#start").evaluate(
        """button => {
            button.closest("dialog").close();
            button.dispatchEvent(new KeyboardEvent("keydown", {key: "h", bubbles: true}));
        }"""
    )
    expect(page.locator(".mark.hint")).to_have_count(1)


def test_a_paste_counts_at_once_when_the_dialog_has_closed(page):
    page.click("#new-game")
    page.locator("#start").evaluate(
        """button => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text", "(;FF[4]GM[11]SZ[7];B[d4];W[a1];B[c5])");
            button.closest("dialog").close();
            button.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
        }"""
    )
    expect(listed_moves(page)).to_have_text(["d4", "a1", "c5"])


def test_two_engines_play_and_pause(page):
    start(page, black="engine", white="engine")
    expect(listed_moves(page).nth(2)).to_be_attached()
    page.click("#pause")
    expect(page.locator("#status")).to_have_text("Paused")
    turns = listed_moves(page).count()
    pause(page)
    page.click("#pause")
    expect(listed_moves(page).nth(turns)).to_be_attached()


def test_tabs_have_their_own_games_and_a_reload_keeps_each(open_page):
    first, second = open_page(), open_page()
    start(first, opening="swap")
    play(first, "b5 swap d4")
    start(second)
    play(second, "a1")
    for page, moves in ((first, ["b5", "swap", "d4"]), (second, ["a1"])):
        reload(page)
        expect(listed_moves(page)).to_have_text(moves)
    expect(first.locator("[data-cell='1,4'] .white")).to_have_count(1)


def test_analysis_draws_the_search_and_ends_with_its_tab(page):
    start(page)
    play(page, "d4 a1 d2")
    switch_to(page, "analyse")
    expect(page.locator("#graph")).to_have_attribute("data-points", "4")
    expect(page.locator("#best-line")).to_have_text(re.compile(r"Best line \w+ \w+"))
    page.click("#toggle-analysis")
    expect(page.locator("#toggle-analysis")).to_have_text("Start")
    move, win, visits, *_ = (
        page.locator("#candidates tbody tr").first.locator("td").all_inner_texts()
    )
    assert float(win[:-1]) < 30 and int(visits.replace(",", "")) > 0  # White has wasted a move
    assert abs(int(page.text_content(".best text").strip("<")) - float(win[:-1])) <= 1

    page.click("[data-overlay=q]")
    expect(page.locator(".mark.figure")).to_have_count(46)
    for overlay in ("policy", "visits"):
        page.click(button := f"[data-overlay={overlay}]")
        expect(page.locator(button)).to_have_attribute("aria-pressed", "true")
        shares = page.locator(".figure text").all_text_contents()
        assert 70 < sum(int(share) for share in shares if share != "<1") < 115
    page.click("[data-overlay=line]")
    line = page.inner_text("#best-line").split()[2:]
    assert line[0] == move
    expect(page.locator(".marks .piece")).to_have_count(len(line))

    graph = page.locator("#graph")
    graph.click(position={"x": graph.bounding_box()["width"] * 0.38, "y": 30})
    expect(page.locator("#counter")).to_have_text("1 / 3")
    play(page, "c5")
    expect(listed_moves(page)).to_have_text(["d4", "c5"])
    page.click("#leave-variation")
    expect(listed_moves(page)).to_have_text(["d4", "a1", "d2"])

    page.keyboard.press("Home")
    page.keyboard.press("Space")
    expect(page.locator("#search-figures")).to_contain_text("/s")
    assert workers()
    page.close()
    wait_until(lambda: not workers(), seconds=30)


def workers():
    return [thread for thread in threading.enumerate() if thread.name.startswith("tab-worker")]


def test_a_match_file_is_browsed_by_keyboard(page):
    switch_to(page, "browse")
    page.select_option("#files", "19v20.npy")
    expect(page.locator("#file-note")).to_have_text("2 games: Black won 1, White 1")
    expect(page.locator(".player b")).to_have_text(["19", "20"])
    expect(page.locator("#game-title")).to_have_text("Gomoku 8×8")  # noqa: RUF001
    expect(page.locator("#status")).to_have_text("Black wins")
    page.locator("#files").blur()
    for key, stones in (("ArrowLeft", 8), ("Home", 0), ("ArrowRight", 1), ("ArrowDown", 10)):
        page.keyboard.press(key)
        expect(page.locator(".placed")).to_have_count(stones)
    expect(page.locator("#status")).to_have_text("White wins")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#counter")).to_have_text("9 / 10")
    reload(page)
    expect(page.locator("#counter")).to_have_text("9 / 10")
    expect(page.locator("#games [aria-current] b")).to_have_text("W+")


def test_a_run_shows_its_curves_its_searches_and_its_checkpoints(page):
    switch_to(page, "browse")
    expect(page.locator("#curves figcaption")).to_have_text(["Elo on 7x7118", "Policy loss2.25"])
    expect(page.locator("#board")).to_be_hidden()
    page.click("#games >> text=replay/round-000003-7x7.games")
    expect(page.locator("#status")).to_have_text("Black wins by resignation")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#recorded td")).to_have_text(
        ["e3", "75.0%", "25.0%", "c5 played", "25.0%", "12.5%"]
    )
    expect(page.locator(".figure text")).to_have_text(["75", "25"])
    expect(page.locator("#graph-reading")).to_have_text("75.0% after 1. d4")

    checkpoint = "run/checkpoints/round-000003.safetensors"
    start(page, black="engine", black_network=checkpoint)
    expect(page.locator("#counter")).to_have_text("1 / 1")
    expect(page.locator(".player small").first).to_have_text(checkpoint)


def test_names_and_comments_from_a_file_stay_text(page, tmp_path):
    switch_to(page, "browse")
    upload(page, "<i>bad.sgf", "(;GM[11]SZ[7];B[<u>])")
    expect(page.locator("#toast")).to_contain_text("<u> is not a cell")
    upload(page, "<i>names.sgf", f"(;GM[11]SZ[7]PB[{MARKUP}]PW[&amp;]GC[<script>1</script>];B[a1])")
    expect(page.locator(".player b")).to_have_text([MARKUP, "&amp;"])
    expect(page.locator("#games span")).to_contain_text(MARKUP)
    expect(page.locator("#facts")).to_have_text("<script>1</script>")
    expect(page.locator("#files option:checked")).to_have_text("<i>names.sgf")
    expect(page.locator("body :is(img[src=x], script, i, u, b b)")).to_have_count(0)
    assert page.title() == "plyzero" and downloaded(page, tmp_path).black == MARKUP


@pytest.mark.parametrize(
    ("game", "menus", "moves", "result"),
    [
        ("hex", {"width": "7"}, "a1 b1 a2 b2 a3 b3 a4 b4 a5 b5 a6 b6 a7", "Black wins"),
        ("connect4", {}, "A1 D1 A2 E1 B1 F1 B2 G1", "White wins"),
        ("tictactoe", {}, "B2 A3 A2 C2 B3 B1 C1 A1 C3", "Drawn"),
        ("go", {"width": "2"}, "pass pass", "White wins by 7.5 points"),
    ],
)
def test_each_board_is_played_by_touch_on_a_phone(open_page, game, menus, moves, result):
    page = open_page(viewport={"width": 360, "height": 720}, has_touch=True)
    start(page, game, **menus)
    for turn, move in enumerate(moves.split(), 1):
        if move == "pass":
            pause(page)
        page.tap(f"[data-move='{move}']")
        expect(listed_moves(page)).to_have_count(turn)
    expect(page.locator("#status")).to_have_text(result)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_small_cell_takes_one_tap_to_aim_and_one_to_play(open_page):
    page = open_page(viewport={"width": 360, "height": 720}, has_touch=True)
    start(page, "gomoku")
    for move in ("A1", "H8", "H8"):
        page.tap(f"[data-move='{move}']")
    expect(listed_moves(page)).to_have_text(["H8"])


def test_a_game_without_pictures_is_text_and_buttons(open_page, monkeypatch):
    monkeypatch.setitem(GAMES, Noughts.name, Noughts)
    start(page := open_page(), Noughts.name)
    play(page, "0 pass 1 4 2")
    expect(page.locator("#status")).to_have_text("Black wins")
    expect(page.locator("#board pre")).to_have_text("[ 1 1 1 0 -1 0 0 0 0]")


def test_a_click_in_the_count_toggles_a_group_and_play_can_resume(page, tmp_path):
    start(page, "go", width="9", rules="japanese")
    walls = " ".join(f"{column}{row}" for row in range(1, 10) for column in "EF")
    play(page, f"{walls} H2 pass")
    pause(page)
    play(page, "pass")
    expect(status := page.locator("#status")).to_have_text("Black wins by 1.5 points")
    parts = ["Territory3627", "Prisoners", "Dead stones1", "Komi6.5"]
    expect(page.locator("#count tr")).to_have_text(
        ["Japanese rulesBlackWhite", *parts, "Total3634.5"]
    )
    page.click("[data-place='7,7']")
    expect(page.locator(".dead")).to_have_count(0)
    reload(page)
    expect(status).to_have_text("Black wins by 29.5 points")
    assert downloaded(page, tmp_path).margin == 29.5
    page.click("#undo")
    expect(page.locator("#count-note")).to_be_hidden()
    play(page, "A1")


def test_an_empty_board_shows_the_swap_map_and_analysis_lists_the_swap(page):
    start(page, opening="swap", width="11")
    switch_to(page, "analyse")
    expect(page.locator(".mark.figure")).to_have_count(121)
    expect(page.locator("#swap-map-note")).to_be_visible()
    play(page, "f6")
    expect(page.locator("#candidates tbody td").first).to_have_text("swap")
