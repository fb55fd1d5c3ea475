"""In Chromium: slips of the hand, slow and large input, and the game tree."""

import logging
import re
import socket
import threading
import weakref
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support import wait_until
from support.page import (
    PHONE,
    listed_moves,
    pause,
    play,
    reload,
    saved_text,
    start,
    switch_to,
    upload,
)

from plyzero.engine.play.session import Session
from plyzero.engine.records import sgf
from plyzero.protocol.web.menu import Menu
from plyzero.selfplay.loop.folder import RunFolder

NOTES = "(;GM[11]SZ[7]BR[3d]XX[?];B[d4]C[Strong](;W[c5];B[e3]TR[d4])(;W[a1]C[Weak];B[d2]))"


def middle_of(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def double(page, selector, press):
    """Slowly enough for the page to have changed in between."""
    spot = middle_of(page, selector)
    press(*spot)
    page.wait_for_timeout(150)
    press(*spot)
    pause(page)


def analysed(page, text=NOTES):
    switch_to(page, "browse")
    upload(page, "notes.sgf", text)
    expect(page.locator("#files option:checked")).to_have_text("notes.sgf")
    expect(page.locator("#games [aria-current]")).to_be_visible()
    page.click("#study")
    page.click("#toggle-analysis")
    expect(page.locator("#toggle-analysis")).to_have_text("Start")


def test_a_double_click_is_one_move_or_one_resignation(page):
    start(page, "connect4")
    double(page, "[data-move=D1]", page.mouse.click)
    expect(listed_moves(page)).to_have_text(["D1"])
    double(page, "#resign", page.mouse.click)
    expect(page.locator("#status")).to_have_text("Black wins by resignation")


def test_a_double_tap_on_swap_is_a_swap_and_is_explained(open_page):
    start(page := open_page(**PHONE), opening="swap")
    play(page, "b5")
    double(page, "[data-move=swap]", page.touchscreen.tap)
    expect(listed_moves(page)).to_have_text(["b5", "swap"])
    expect(page.locator("#status")).to_have_text("White: swap. Black to move")
    expect(page.locator("#swap-note")).to_contain_text("on b5 became White's on e2")
    page.click("#rules summary")
    expect(page.locator("#rules")).to_contain_text("joining the two black edges")


@pytest.mark.parametrize("by_key", [False, True])
def test_a_new_game_that_is_cancelled_while_it_loads_replaces_nothing(page, monkeypatch, by_key):
    def slow(menu, setup, board=Menu.board):
        cancelled.wait(60)
        return board(menu, setup)

    start(page)
    play(page, "d4")
    cancelled = threading.Event()
    monkeypatch.setattr(Menu, "board", slow)
    page.click("#new-game")
    page.click("#start")
    page.keyboard.press("Escape") if by_key else page.click("#cancel-setup")
    expect(page.locator("#setup")).to_be_hidden()
    cancelled.set()
    play(page, "a1 b2")
    expect(listed_moves(page)).to_have_text(["d4", "a1", "b2"])


def test_space_pauses_two_engines_whatever_was_clicked_last(page):
    start(page, black="engine", white="engine")
    expect(page.locator("#pause")).to_be_visible()  # the dialog closes before the game arrives
    page.keyboard.press("Space")
    expect(page.locator("#status")).to_have_text("Paused")
    page.click("#rules summary")
    page.keyboard.press("Space")
    expect(page.locator("#pause")).to_have_text("Pause")


def test_analysis_keeps_its_game_while_another_is_browsed(page):
    analysed(page)
    switch_to(page, "browse")
    page.select_option("#files", "19v20.npy")
    expect(listed_moves(page)).to_have_count(9)
    switch_to(page, "analyse")
    expect(listed_moves(page)).to_have_text(["d4", "c5", "e3"])


@pytest.mark.parametrize("name", ["letter.txt", "letter.sgf"])
def test_a_file_that_is_no_record_is_called_that(page, name):
    switch_to(page, "browse")
    upload(page, name, "Dear club,\nwe meet on Friday (at 7).\n")
    expect(page.locator("#toast")).to_contain_text(re.compile("no SGF data|not a game record"))


def test_a_run_that_is_training_shows_its_new_rounds(page, shelf):
    switch_to(page, "browse")
    expect(page.locator("#curves dd").first).to_have_text("3")
    run = RunFolder(shelf / "run")
    (run.path / "late.sgf").write_text(NOTES)
    run.append_metrics({"round": 4, "core_seconds": 240, "games": 160, "board": "7x7"})
    expect(page.locator("#curves dd").first).to_have_text("4")
    page.click("#games >> text=late.sgf")
    expect(page.locator("#file-note")).to_have_text("1 game")
    (run.path / "late.sgf").write_text(NOTES * 2)
    expect(page.locator("#games li")).to_have_count(2)


def test_a_phone_held_sideways_gives_the_board_its_height(open_page):
    page = open_page(viewport={"width": 780, "height": 340}, has_touch=True)
    box = page.locator("#board .rim").bounding_box()
    assert box["height"] > 270 and box["y"] >= 0 and box["y"] + box["height"] <= 340
    switch_to(page, "analyse")
    assert page.evaluate("document.documentElement.scrollWidth") <= 780


def test_a_reload_lets_go_of_the_search_tree(page, monkeypatch):
    def noted(session, prepare=Session.prepare_search):
        sessions.add(session)
        prepare(session)

    sessions = weakref.WeakSet()
    monkeypatch.setattr(Session, "prepare_search", noted)
    switch_to(page, "analyse")
    for _ in range(3):
        reload(page)
        expect(page.locator("#search-figures")).to_contain_text("simulation")
    wait_until(lambda: len(sessions) == 1, seconds=30)


def test_a_huge_upload_is_read_only_as_far_as_it_is_looked_at(page, monkeypatch, tmp_path):
    def counted(tree, *arguments, draft=sgf.GameTree.draft, **named):
        read.append(1)
        return draft(tree, *arguments, **named)

    read, game = [], "(;GM[11]SZ[7];B[a1];W[b2])"
    monkeypatch.setattr(sgf.GameTree, "draft", counted)
    switch_to(page, "browse")
    (path := tmp_path / "many.sgf").write_text(game * (19_900_000 // len(game)))
    page.set_input_files("#upload", path)
    expect(listed_moves(page)).to_have_text(["a1", "b2"])
    expect(page.locator("#file-note")).to_contain_text("The first")
    assert len(read) < 2000
    listed = page.locator("#games li").count()
    page.locator("#games li").last.scroll_into_view_if_needed()
    expect(page.locator("#games li").nth(listed)).to_be_attached()


def test_an_upload_that_is_cut_off_is_no_error(page, address, caplog):
    server = urlsplit(address)
    with socket.create_connection((server.hostname, server.port)) as tab:
        head = f"POST /api/upload?name=a.sgf HTTP/1.1\r\nHost: {server.netloc}\r\n"
        tab.sendall(f"{head}Content-Length: 9999\r\n\r\n(;".encode())
        pause(page)
    reload(page)
    expect(page.locator("#status")).to_have_text("Your move")
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_the_tree_is_walked_edited_and_saved_whole(page):
    analysed(page)
    assert saved_text(page) == NOTES
    page.keyboard.press("ArrowDown")
    expect(listed_moves(page)).to_have_text(["d4", "a1", "d2"])
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#comment")).to_have_value("Weak")
    play(page, "g7")
    for key in ("Home", "End"):
        page.keyboard.press(key)
    page.fill("#comment", "mine ] \\ <b>")
    page.click("#promote")
    page.click("[data-node='3']")
    expect(page.locator("#counter")).to_have_text("3 / 3")
    page.click("[data-node='6']")
    expect(listed_moves(page)).to_have_text(["d4", "c5", "e3"])
    page.click("#delete")
    page.click("[data-tool='1']")
    for cell, stones in (("0,1", 3), ("0,2", 4), ("3,3", 4), ("0,1", 3)):
        page.click(f"[data-place='{cell}']")
        expect(page.locator(".placed")).to_have_count(stones)
    reload(page)
    assert saved_text(page).endswith(
        "XX[?];B[d4]C[Strong](;W[a1]C[Weak](;B[g7]C[mine \\] \\\\ <b>])(;B[d2]))"
        "(;W[c5];PL[B]AW[c1][d4]))"
    )


def test_unsaved_work_outlives_its_upload_and_its_tab(page, open_page, library):
    analysed(page)
    play(page, "g7")
    library._uploads.clear()  # as after a restart
    reload(page)
    expect(listed_moves(page)).to_have_count(4)
    switch_to(page, "browse")
    page.select_option("#files", "19v20.npy")
    expect(listed_moves(page)).to_have_count(9)
    page.click("#study")
    page.close()
    (page := open_page()).click("#open-recent")
    expect(page.locator("#recent-games b")).to_have_text(["notes.sgf"])
    page.click("#recent-games button")
    expect(listed_moves(page)).to_have_text(["d4", "c5", "e3", "g7"])


def test_a_mistake_is_marked_shown_and_tried_again(page):
    analysed(page, "(;GM[11]SZ[7];B[a1];W[g7];B[d4])")
    page.keyboard.press("Space")
    expect(page.locator("#moves .mistake")).to_have_text(["1a1", "2g7"])  # a1 is not worth swapping
    page.locator("#moves .mistake").last.click()
    expect(page.locator("#counter")).to_have_text("2 / 3")
    expect(page.locator(".mark.better")).to_have_count(1)
    expect(page.locator("#graph .mistake").first).to_be_visible()
    page.click("#retry")  # which is there on a mistake too
    expect(page.locator("#question")).to_have_text("Find a better move than a1.")
    page.click("#next-puzzle")
    expect(page.locator("#question")).to_have_text("Find a better move than g7.")
    expect(page.locator(".mark")).to_have_count(0)
    play(page, "d4")
    expect(page.locator("#question")).to_have_text(re.compile("Right|Good"))


def test_the_solver_shows_the_must_play_region_and_its_proof(page):
    analysed(page, "(;GM[11]SZ[4]AB[c2][b3]PL[W])")
    page.click("[data-overlay=solver]")
    expect(page.locator("#search-figures")).to_have_text("Proven: Black wins")
    page.click("[data-tool='0']")
    page.click("[data-place='2,1']")
    page.click("[data-place='1,2']")
    page.click("[data-place='1,1']")
    expect(page.locator(".placed")).to_have_count(1)
    expect(page.locator(".mark.must-play").first).to_be_visible()


def test_a_link_is_pasted_copied_and_bookmarked(page, open_page):
    link = "https://hexworld.org/board/#7c1,b1:sc3:p,d4:rw"
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("link => navigator.clipboard.writeText(link)", link)
    page.keyboard.press("Control+V")
    expect(listed_moves(page)).to_have_text(["b1", "swap", "c3", "pass", "d4", "resign"])
    expect(page.locator("#counter")).to_have_text("4 / 6")
    page.click("#toggle-analysis")
    play(page, "e5")
    page.click("#copy-variation")
    expect(page.locator("#toast")).to_contain_text("copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("/board/#7c1,b1:sc3:pe5")
    (other := open_page()).goto("about:blank")
    other.goto(page.url)
    expect(listed_moves(other)).to_have_text(["b1", "swap", "c3", "pass", "d4", "resign"])
    other.fill("#typed-move input", "1.a3 2.swap 3.f6")
    other.keyboard.press("Enter")
    expect(listed_moves(other)).to_have_text(["a3", "swap", "f6"])


def test_a_file_keeps_its_bytes_through_a_reload_and_its_unknown_rules_are_named(page):
    data = b"(;GM[11]SZ[7]RU[misere]PB[%s];B[a1])\n" % "Первый Игрок".encode("cp1251")
    page.set_input_files("#upload", {"name": "a.sgf", "mimeType": "text/plain", "buffer": data})
    expect(page.locator("#facts")).to_contain_text("RU[misere] is unknown")
    reload(page)
    expect(page.locator("#facts")).to_contain_text("RU[misere] is unknown")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_bytes() == data
