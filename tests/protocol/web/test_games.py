"""In Chromium: the choices of a new game, what each game adds to the page, and commented games."""

import re
import runpy

from playwright.sync_api import expect
from support import ROOT
from support.page import (
    PHONE,
    downloaded,
    enter,
    listed_moves,
    press,
    reload,
    saved_text,
    start,
    stop_analysis,
    upload,
)

from plyzero.engine.games import GAMES
from plyzero.engine.play.session import Session
from plyzero.protocol.web import clocks

CUT_SHORT = """selector => [...document.querySelectorAll(selector)].filter(each => {
    if (!each.checkVisibility()) return false;
    if (!each.options) return each.scrollWidth > each.clientWidth + 1;
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.font = getComputedStyle(each).font || `15px system-ui`;
    return [...each.options].some(({text}) => pen.measureText(text).width > each.clientWidth - 36);
}).map(each => each.name || each.textContent)"""
LESSON = "(;GM[11]SZ[7];B[d4]C[{}]TR[d4]SQ[a1][b1]LB[c5:A][e3:x\\:y][z9:B]AR[a7:c7]DD[])"


def is_on_screen(page, selector):
    box = page.locator(selector).bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= page.viewport_size["height"]


def test_the_dialog_keeps_what_was_chosen(open_page):
    start(page := open_page(**PHONE), white="engine", white_level="4")
    start(page)
    page.click("#new-game")
    page.select_option("[name=white]", "engine")
    expect(page.locator("[name=white_level]")).to_have_value("4")
    page.select_option("[name=height]", "5")
    page.select_option("[name=width]", "9")
    expect(page.locator("[name=height]")).to_have_value("5")
    page.check("input[value=go]")
    komi = page.locator("[name=komi]")
    for name, value, usual in (("rules", "japanese", "6.5"), ("handicap", "2", "0.5")):
        page.select_option(f"[name={name}]", value)
        expect(komi).to_have_value(usual)
    komi.fill("3")
    komi.blur()
    page.select_option("[name=handicap]", "0")
    expect(komi).to_have_value("3")
    assert page.evaluate(CUT_SHORT, "#setup select") == [] and is_on_screen(page, "#start")


def test_an_engine_plays_at_a_rank_of_its_game(page, monkeypatch):
    def noted(session, *arguments, decide=Session.decide, **named):
        ranks.append(session.settings.rank)
        return decide(session, *arguments, **named)

    ranks = []
    monkeypatch.setattr(Session, "decide", noted)
    start(page, white="engine", white_rank="1000")
    enter(page, "d4")
    expect(listed_moves(page)).to_have_count(2)
    start(page, "go", width="9", black="engine", black_rank="12k")
    expect(listed_moves(page)).to_have_count(1)
    reload(page)
    press(page, "#hint")
    expect(page.locator("#status")).to_contain_text("Hint: ")
    assert ranks == ["1000", "12k", "none"] and "PB[plyzero 12k " in saved_text(page)
    page.click("#new-game")
    expect(page.locator("[name=black_rank]")).to_have_value("12k")
    expect(levels := page.locator("[name=black_level]")).to_be_hidden()
    page.check("input[value=connect4]")
    expect(page.locator("[name=black_rank]")).to_be_hidden()
    expect(levels).to_be_visible()
    expect(levels.locator("option").first).to_have_text("0: a first game")


def test_a_handicap_game_names_its_rules_and_counts_prisoners(page, tmp_path):
    start(page, "go", width="9", rules="japanese", handicap="2")
    expect(page.locator(".placed .black")).to_have_count(2)
    expect(page.locator("#status")).to_have_text("White to move")
    enter(page, "A1", "A2", "J9", "B1")
    expect(page.locator(".player small")).to_have_text(["1 prisoner", "0 prisoners"])
    rules = page.text_content("#rules-text")
    assert "its prisoners" in rules and "taken back at once" in rules and "earlier" not in rules
    assert "HA[2]" in saved_text(page) and downloaded(page, tmp_path).komi == 0.5


def test_a_stone_with_no_liberty_is_not_set_up(page):
    stop_analysis(page)
    enter(page, game := "(;GM[1]SZ[9]AB[ab][ba])")
    press(page, "[data-tool='1']", "[data-place='0,0']")
    expect(page.locator("#toast")).to_contain_text("no liberty")
    assert saved_text(page) == game


def test_a_list_for_another_game_is_read_or_explained(page):
    stop_analysis(page)
    enter(page, "go 9x9 E5", "9x9 i3 f6")
    expect(page.locator("#toast")).to_contain_text("as Go 9x9")
    enter(page, "7x7 a3 swap")
    expect(page.locator("#game-title")).to_contain_text("Hex 7")
    expect(page.locator("#facts")).to_contain_text("read as Hex")


def test_a_clock_runs_pauses_and_falls(page, monkeypatch):
    class Time:
        now = 0
        monotonic = staticmethod(lambda: Time.now)

    monkeypatch.setattr(clocks, "time", Time)
    start(page, clock="60+1")
    enter(page, "d4")
    Time.now = 20
    enter(page, "c5")
    press(page, "#pause")
    Time.now = 500
    reload(page)
    expect(page.locator(".clock").last).to_have_text("0:41")
    press(page, "#pause")
    Time.now += 60.7
    press(page, "#pause", "#pause")
    Time.now += 1  # the page's own count then runs out, and it asks
    expect(page.locator("#status")).to_have_text("White wins on time")
    reload(page)
    assert "RE[W+Time]" in saved_text(page)


def test_renju_shows_its_forbidden_points_and_opens_with_swap2(page):
    start(page, "renju", opening="swap2")
    expect(status := page.locator("#status")).to_have_text("Swap2: place 3 more stones")
    enter(page, "H8", "A1", "J8")
    expect(status).to_have_text("Play on as White, swap, or add two")
    press(page, "[data-move=add-two]")
    enter(page, "A3", "K9")
    press(page, "[data-move=swap]")
    enter(page, "A5", "K10", "A9")
    reload(page)
    expect(page.locator(".forbidden")).to_have_attribute("data-cell", "7,9")
    expect(page.locator("[data-move=K8]")).to_have_count(0)
    assert page.evaluate(CUT_SHORT, "#moves button") == []


def test_a_board_has_only_its_own_cells_and_its_sides_their_names(open_page, monkeypatch):
    rules = runpy.run_path(str(ROOT / "examples/y.py"))["Y"]
    monkeypatch.setitem(GAMES, rules.name, rules)
    start(page := open_page(), rules.name, width="5")
    expect(page.locator("#board .hexagon")).to_have_count(15)
    expect(page.locator("#board .edge")).to_have_count(0)
    page.locator("#board [data-move]").first.click()
    expect(page.locator("#status")).to_have_text("Blue to move")
    expect(page.locator(".placed .stone")).to_have_css("fill", "rgb(201, 55, 44)")


def test_marks_and_labels_are_drawn_and_added(page):
    stop_analysis(page)
    enter(page, LESSON.format("See A"))
    for shape, number in (("triangle", 1), ("square", 2), ("arrow", 1)):
        expect(page.locator(f".markup.{shape}")).to_have_count(number)
    expect(page.locator(".markup text")).to_have_text(["A", "x:y"])
    press(page, "[data-tool=letter]", "[data-place='0,0']", "[data-place='4,2']")
    press(page, "[data-tool=circle]", "[data-place='3,3']")
    assert saved_text(page).endswith("SQ[b1]LB[e3:x\\:y][z9:B][a1:C]AR[a7:c7]DD[]CR[d4])")


def test_a_long_comment_has_room(open_page):
    for device, least_lines in (({}, 8), (PHONE, 20)):
        upload(page := open_page(**device), "lesson.sgf", LESSON.format("A line.\n" * 20))
        expect(comment := page.locator("#comment")).to_have_value(re.compile("A line"))
        assert comment.bounding_box()["height"] > 21 * least_lines
        assert comment.bounding_box()["y"] < page.viewport_size["height"] - 60


def test_a_phone_shows_the_board_with_its_buttons_and_says_to_tap_twice(open_page):
    page = open_page(**PHONE)
    for game in ("hex", "shogi", "renju"):
        start(page, game, clock="600+3x30")
        assert all(is_on_screen(page, each) for each in ("#status", "#undo", "#hint", "#resign"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.tap("[data-move=H8]")
    expect(page.locator("#tap-note")).to_have_text("Tap H8 again to play it")


def test_a_puzzle_always_gives_a_verdict_and_ends_with_its_game(open_page):
    stop_analysis(page := open_page(**PHONE))
    stones = "AB[d1][d2][d3][c5][c6][c7]AW[a4][b4][e3][f3][g3][d4]"  # c4 wins for either side
    enter(page, f"(;GM[11]SZ[7]{stones}PL[B];B[a1];W[c4])")
    expect(page.locator("#mistake")).to_have_text("Not analysed yet")
    press(page, "[data-overlay=solver]")
    expect(page.locator("#retry")).to_be_enabled()
    press(page, "#toggle-analysis", "#retry")
    expect(question := page.locator("#question")).to_have_text("Find a better move than a1.")
    assert is_on_screen(page, "#question") and is_on_screen(page, "#board")
    expect(page.locator("#search-figures, .mark").locator("visible=true")).to_have_count(0)
    enter(page, "c4")  # the search never sees a finished game
    expect(question).to_have_text("Right: c4 wins.")
    press(page, "#try-again")
    enter(page, "g1")
    expect(question).to_contain_text("No: g1 wins")
    enter(page, "7x7 d4 c5")
    expect(question).to_be_hidden()
    expect(page.locator(".mark").first).to_be_visible()


def test_go_is_analysed_in_points(page):
    start(page, "go", width="9", rules="japanese")
    enter(page, "A1", "E5")
    press(page, "#review")
    expect(page.locator("#mistake")).to_contain_text(" found")
    expect(page.locator("#graph-reading")).to_have_text(re.compile(r"W\+\d+\.\d after 2\. E5"))
    expect(page.locator("#graph .lost")).not_to_have_count(0)
    best = page.locator("#candidates tbody tr").first.locator("td")
    expect(best).to_contain_text([re.compile(r"^\u2212\d+\.\d$"), re.compile(r"^0\.0$")])
    press(page, "#moves li:first-child.mistake button")
    expect(page.locator("#mistake")).to_have_text(re.compile(r"Mistake: \d+\.\d points lost"))
    press(page, "[data-overlay=territory]")
    expect(page.locator(".marks .owned")).not_to_have_count(0)
