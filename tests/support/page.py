"""What a person does on the page."""

import re

from playwright.sync_api import expect

from plyzero.engine.records.formats import read_records

NO_DOUBLE_CLICK_MILLISECONDS = 550


def start(page, game="hex", swap=False, **menus):
    page.click("#new-game")
    page.check(f"input[value='{game}']")
    for name, value in ({"white": "person"} | menus).items():
        page.select_option(f"select[name={name}]", value)
    if swap:
        page.check("[name=swap]")
    page.click("dialog button.primary")
    expect(page.locator("dialog")).to_be_hidden()


def play(page, moves):
    for move in moves.split():
        turn = int(page.inner_text("#counter").split()[0])
        page.click(f"[data-move='{move}']")
        expect(page.locator("#counter")).to_have_text(re.compile(f"^{turn + 1} /"))


def listed_moves(page):
    return page.locator("#moves span")


def switch_to(page, mode):
    page.click(f"nav [data-mode={mode}]")
    expect(page.locator("body")).to_have_attribute("data-mode", mode)


def downloaded(page, tmp_path):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    return read_records(path)[0]


def upload(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.set_input_files("#upload", file)


def pause(page):
    """Before a second click on the same spot."""
    page.wait_for_timeout(NO_DOUBLE_CLICK_MILLISECONDS)
