"""In Chromium: the game stays as it was played, and whatever a person made can be had back."""

import json
import random
import re

import pytest
from playwright.sync_api import expect
from support.page import (
    PHONE,
    enter,
    listed_moves,
    play,
    press,
    reload,
    saved_file,
    saved_text,
    settled,
    start,
    stop_analysis,
    switch_to,
    upload,
)

from plyzero.engine.records import sgf
from plyzero.engine.records.hex import hexworld

BOXES = """() => Object.fromEntries([...document.querySelectorAll("main button")]
    .filter(button => button.offsetParent && !button.closest("#moves"))
    .map(button => [button.id || button.dataset.move || button.dataset.step,
                    button.getBoundingClientRect()])
    .map(([name, { x, y, width, height }]) => [name, [x, y + scrollY, width, height]]))"""
NEAR_THE_BOARD = ("undo", "hint", "resign", "pause", "again", "review", "pass", "swap", "last")


def game_in(text):
    """Its moves, and Black's result."""
    record = next(sgf.loads(text))
    return [record.start().format(move.action) for move in record.moves], record.black_value


@pytest.mark.parametrize("device", [{}, PHONE])
def test_no_button_takes_the_place_of_another_when_a_game_ends(open_page, device):
    def places():
        return {name: box for name, box in page.evaluate(BOXES).items() if name in NEAR_THE_BOARD}

    page = open_page(**device)
    for menus, moves in (({"opening": "swap"}, "b5 swap resign"), ({"clock": "60+1"}, "a1 resign")):
        start(page, **menus)
        before = places()
        for move in moves.split():
            enter(page, move)
            assert places() == before
    start(page, "go", width="2")
    before = places()
    enter(page, "pass", "pass")
    expect(page.locator("#again")).to_be_enabled()
    assert places() == before and "pass" in before


def test_the_last_game_can_be_had_back_and_played_on(page):
    start(page)
    enter(page, "d4", "c5", "resign")
    expect(page.locator("#status")).to_have_text("White wins by resignation")
    press(page, "#again", "#open-recent")
    expect(page.locator("#recent-games span")).to_contain_text("2 moves, White wins by resig")
    press(page, "#recent-games button", "#undo", "#undo")
    expect(listed_moves(page)).to_have_text(["d4"])
    reload(page)
    press(page, "[data-step=forward]")
    expect(listed_moves(page)).to_have_text(["d4", "c5"])


def test_two_tabs_that_take_one_game_different_ways_keep_both(open_page):
    first, second = open_page(), open_page()
    start(first)
    enter(first, "d4")
    press(second, "#open-recent", "#recent-games button")
    enter(second, "a1", "a2")
    enter(first, "b1")
    press(first, "#open-recent")
    expect(first.locator("#recent-games span")).to_contain_text(["2 moves", "3 moves"])


def test_moves_that_are_tried_after_the_last_one_are_a_variation(page):
    start(page)
    enter(page, "d4", "c5", "e3", "b6")
    stop_analysis(page)
    enter(page, "a1", "a2", "a3")
    switch_to(page, "play")
    assert saved_text(page).endswith(";W[b6](;)(;B[a1];W[a2];B[a3]))")
    enter(page, "g7")
    assert saved_text(page).endswith(";W[b6](;B[g7])(;B[a1];W[a2];B[a3]))")
    press(page, "#review", "[data-node='8']", "#promote")
    assert game_in(saved_text(page))[0][4:] == ["a1", "a2", "a3"]
    switch_to(page, "play")
    assert game_in(saved_text(page))[0][4:] == ["g7"]


@pytest.mark.parametrize(("tail", "result"), [("7,a1b2", None), ("7,a1b2:rb", -1)])
def test_a_pasted_game_does_not_grow(page, tail, result):
    stop_analysis(page)
    enter(page, f"https://hexworld.org/board/#{tail}", "c3")
    expect(page.locator("#status")).to_have_text("White to move, in a variation")
    assert game_in(saved_text(page)) == (["a1", "b2"], result) and "B[c3]" in saved_text(page)
    press(page, "#leave-variation", "[data-step=first]", "[data-step=last]")
    assert page.url.endswith(f"#{tail}")


def test_the_result_comes_back_with_its_line(page):
    stop_analysis(page)
    enter(page, game := "(;GM[11]SZ[7]RE[B+R];B[d4](;W[c5]C[Too slow])(;W[a1]))")
    press(page, "[data-node='3']", "#promote")
    assert "RE[" not in saved_text(page)
    reload(page)
    press(page, "[data-node='3']", "#promote")
    assert saved_text(page) == game


def test_every_edit_is_undone_and_redone_across_a_reload(page):
    def comment():
        page.locator("#comment").press_sequentially("a note")
        settled(page)

    stop_analysis(page)
    enter(page, "(;GM[11]SZ[7]RE[B+R];B[d4];W[c5])")
    texts = [saved_text(page)]
    for edit in (
        lambda: enter(page, "a1"),
        comment,
        lambda: press(page, "[data-tool=triangle]", "[data-place='0,0']"),
        lambda: press(page, "[data-tool='0']", "[data-place='6,6']"),
        lambda: press(page, "#promote"),
        lambda: press(page, "[data-node='1']", "#delete"),
    ):
        edit()
        texts.append(saved_text(page))
    assert len(set(texts)) == len(texts)
    reload(page)
    for button, wanted in (("#undo-edit", texts[-2::-1]), ("#redo-edit", texts[1:])):
        for text in wanted:
            press(page, button)
            assert saved_text(page) == text
        expect(page.locator(button)).to_be_disabled()


def test_a_comment_and_a_new_game_while_the_server_is_down(page, server):
    stop_analysis(page)
    enter(page, "(;GM[11]SZ[7];B[d4])")
    with server.down(page):
        page.fill("#comment", "typed in the dark")
        page.click("#new-game")
        page.click("#start")
        expect(page.locator("#setup-error")).to_have_text("The server is not answering")
        expect(page.locator("#start")).not_to_have_class(re.compile("busy"))
    expect(page.locator("#comment")).to_have_value("typed in the dark")
    assert "B[d4]C[typed in the dark]" in saved_text(page)
    press(page, "#start")
    expect(page.locator("body")).to_have_attribute("data-mode", "play")


@pytest.mark.parametrize(
    ("nodes", "to_play"),
    [("AB[a1]AW[b2]PL[W]", 1), ("AB[a1][a2]PL[B]", 0), (";PL[W]", 1), (";B[a1];PL[B]", 0)],
)
def test_a_link_keeps_the_side_to_move(page, nodes, to_play):
    stop_analysis(page)
    enter(page, game := f"(;GM[11]SZ[7]{nodes})")
    tree = sgf.tree_of(next(hexworld.games(page.url[page.url.index("#") :], None)))
    position = tree.position(tree.main_line()[-1])
    assert position.to_play == to_play
    assert sorted(position.moves) == sorted(next(sgf.loads(game)).moves)


def test_a_served_file_that_changes_or_goes(page, shelf):
    (path := shelf / "run" / "zebra.sgf").write_text("(;GM[11]SZ[7];B[a1])")
    switch_to(page, "browse")
    page.click("#games >> text=zebra.sgf")
    expect(listed_moves(page)).to_have_text(["a1"])
    path.write_text("(;GM[11]SZ[7];B[b2];W[c3])")
    press(page, "#games button")
    expect(listed_moves(page)).to_have_text(["b2", "c3"])
    path.unlink()
    for ask_again in (lambda: press(page, "nav [data-mode=browse]"), page.reload):
        ask_again()
        expect(page.locator("#file-note")).to_contain_text("has been deleted")
        expect(page.locator("#files option:checked")).to_have_text("zebra.sgf")
        assert saved_file(page) == ("zebra.sgf", b"(;GM[11]SZ[7];B[b2];W[c3])\n")


def test_one_game_is_not_saved_under_its_collections_name(page):
    upload(page, "club.sgf", "(;GM[11]SZ[7];B[a1])(;GM[11]SZ[7];B[a2])")
    expect(listed_moves(page)).to_have_text(["a1"])
    assert saved_file(page)[0] == "club-1.sgf"


def test_a_move_is_not_played_while_looking_back(page):
    start(page)
    play(page, "d4 c5")
    press(page, "[data-step=back]")
    enter(page, "a1")
    expect(page.locator("#toast")).to_contain_text("You are looking back")
    expect(listed_moves(page)).to_have_text(["d4", "c5"])


CLICKABLE = """() => [...document.querySelectorAll(`[data-node], [data-move], [data-place],
    :is(nav, #controls, #play-panel, #editing, #mark-tools, #moves) button`)]
    .filter(each => each.checkVisibility() && !each.disabled && each.dataset.mode !== "browse")
    .map((each, index) => {
        each.dataset.chance = index;
        const {move, place, node, step} = each.dataset;
        return [index, move ? "cell" : place ? "place" : node ? "node" : each.closest("#moves")
            ? "turn" : each.id || step || each.dataset.mode || "tool", move];
    })"""
FORGET = '() => document.querySelectorAll("[data-chance]").forEach(e => delete e.dataset.chance)'
WEIGHTS = {"cell": 7, "play": 3, "analyse": 3, "promote": 2, "delete": 5, "tool": 3, "place": 5}


class Played:
    """What the clicks under Play have made of the game."""

    def __init__(self):
        self.moves, self.undone, self.result = [], [], None

    def follow(self, kind, move, is_at_end):
        if kind == "cell":
            self.moves, self.undone = [*self.moves, move], []
        elif kind == "resign":
            self.result = 1 if len(self.moves) % 2 else -1
        elif kind == "undo" and self.result:
            self.result = None
        elif kind == "undo":
            self.undone.append(self.moves.pop())
        elif kind == "forward" and is_at_end:
            self.moves.append(self.undone.pop())


def test_after_any_clicks_reloads_and_restarts_the_saved_game_is_the_played_one(page, server):
    chance, games, seen = random.Random(3), [Played()], set()
    start(page)
    stop_analysis(page)
    for _ in range(100):
        if (draw := chance.random()) < 0.04:
            reload(page)
            seen.add("reload")
        elif draw < 0.08:
            with server.down(page):
                seen.add("restart")
        else:
            page.evaluate(FORGET)
            found = page.evaluate(CLICKABLE)
            kinds = list({kind: None for _, kind, _ in found})
            (kind,) = chance.choices(kinds, [WEIGHTS.get(kind, 1) for kind in kinds])
            index, _, move = chance.choice([each for each in found if each[1] == kind])
            cursor, length = page.inner_text("#counter").split(" / ")
            if page.get_attribute("body", "data-mode") == "play":
                games[-1].follow(kind, move, cursor == length)
                games += [Played()] * (kind == "again")
            page.dispatch_event(f"[data-chance='{index}']", "click")
            seen.add(kind)
        settled(page)
        if page.get_attribute("body", "data-mode") == "play":
            text = saved_text(page)
        else:  # which is what Save would give there
            text = json.loads(page.evaluate("sessionStorage.saved"))[0]["sgf"]
        assert game_in(text) == (games[-1].moves, games[-1].result)
    kept = [json.loads(entry)["game"] for entry in page.evaluate("Object.values(localStorage)")]
    recent = [game_in(game["sgf"]) for game in kept if game["do"] == "resume"]
    assert all((game.moves, game.result) in recent for game in games if game.moves)
    assert seen >= {"reload", "restart", "undo", "resign", "again", "promote", "delete", "place"}
