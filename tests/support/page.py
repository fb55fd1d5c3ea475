"""What a person does on the page."""

import re

from playwright.sync_api import expect

from plyzero.engine.records.formats import read_records

NO_DOUBLE_CLICK_MILLISECONDS = 550
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True}


def settled(page):
    """Until the server has answered all that the page has asked."""
    page.wait_for_selector("body[data-mode]:not([data-waiting])", state="attached")


def reload(page):
    page.reload()
    settled(page)


def start(page, game="hex", **menus):
    page.click("#new-game")
    page.check(f"input[value='{game}']")
    for name, value in ({"white": "person"} | menus).items():
        page.select_option(f"select[name={name}]", value)
    page.click("#start")
    expect(page.locator("#setup")).to_be_hidden()
    settled(page)


def enter(page, *texts):
    """Each in the field for a move or a game."""
    for text in texts:
        page.fill("#typed-move input", text)
        page.keyboard.press("Enter")
        settled(page)


def press(page, *selectors):
    """With no guard against a double click, and so with no pause."""
    for selector in selectors:
        expect(page.locator(selector)).to_be_enabled()
        page.dispatch_event(selector, "click")
        settled(page)


def stop_analysis(page):
    switch_to(page, "analyse")
    press(page, "#toggle-analysis")
    expect(page.locator("#toggle-analysis")).to_have_text("Start")


def play(page, moves):
    for move in moves.split():
        turn = int(page.inner_text("#counter").split()[0])
        page.click(f"[data-move='{move}']")
        expect(page.locator("#counter")).to_have_text(re.compile(f"^{turn + 1} /"))


def listed_moves(page):
    return page.locator("#moves span")


def switch_to(page, mode):
    page.dispatch_event(f"nav [data-mode={mode}]", "click")
    expect(page.locator("body")).to_have_attribute("data-mode", mode)


def saved_file(page):
    """Its name and its bytes."""
    page.wait_for_timeout(100)  # Chromium drops a page's eleventh download in one second
    with page.expect_download() as download:
        page.dispatch_event("#download", "click")
    return download.value.suggested_filename, download.value.path().read_bytes()


def saved_text(page):
    return saved_file(page)[1].decode().replace("\n", "")


def downloaded(page, tmp_path):
    name, content = saved_file(page)
    (path := tmp_path / name).write_bytes(content)
    return read_records(path)[0]


def upload(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.set_input_files("#upload", file)


def pause(page):
    """Before a second click on the same spot."""
    page.wait_for_timeout(NO_DOUBLE_CLICK_MILLISECONDS)
