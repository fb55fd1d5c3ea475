"""A position as coloured text. Without colour, the letters and brackets still say everything."""

import numpy as np
from rich.text import Text

from ..engine.play.live_game import LiveGame

PIECES = {1: ("X", "bold color(16)"), -1: ("O", "bold color(231)"), 0: (".", "color(237)")}
STONE = "●"
BACKGROUNDS = {"rack": "on color(68)"}
WOOD, WINNING = "on color(137)", "on color(64)"
BRACKETS = "bold color(226)"


def piece(sign: int, has_colour: bool) -> Text:
    letter, style = PIECES[sign]
    return Text(STONE if sign and has_colour else letter, style)


def board_text(live: LiveGame, has_colour: bool) -> Text:
    """The last move is in round brackets, a winning line in square ones, and dead stones small."""
    game, position = live.game, live.position
    dead = verdict.dead if (verdict := live.verdict) else ()
    stones = game.stones(position.state)
    if stones is None:
        return Text(game.draw(position.state))
    marks = dict.fromkeys(game.winning_line(position.state), "[]")
    if last := live.last_cell:
        marks.setdefault(last, "()")
    columns, rows = game.column_names(), game.row_names()
    is_slanted = game.board_style == "hexagons"
    is_roomy = game.width * 4 + is_slanted * game.height * 2 <= 66
    pitch = 4 if is_roomy else max(map(len, columns)) + 1
    margin, ground = max(map(len, rows)) + 1, BACKGROUNDS.get(game.board_style, WOOD)

    def shifted(row: int, label: str, middle: Text, after: str = "") -> Text:
        indent = " " * (is_slanted * (row + 1) * pitch // 2)
        return Text.assemble(indent, (f"{label:>{margin - 1}} ", "dim"), middle, (after, "dim"))

    def cells_of(row: int) -> Text:
        text = Text(" " * ((game.width - 1) * pitch + 3), ground)
        for column, sign in enumerate(np.asarray(stones[row]).tolist()):
            letter = piece(sign, has_colour)
            if (row, column) in dead:
                letter = Text(PIECES[sign][0].lower(), letter.style)
            text = _put(text, 1 + column * pitch, letter)
        for column in (column for marked, column in marks if marked == row):
            middle, brackets = 1 + column * pitch, marks[row, column]
            for place, bracket in zip((middle - 1, middle + 1), brackets, strict=True):
                text = _put(text, place, Text(bracket, BRACKETS))
            if brackets == "[]":
                text.stylize(WINNING, middle - 1, middle + 2)
        return text

    def edged(middle: Text) -> Text:
        edge = Text("\\", f"{PIECES[-1][1]} on color(255)" if has_colour else "")
        return Text.assemble(edge, middle, edge) if is_slanted else middle

    heading = Text(" " * (1 + is_slanted) + "".join(f"{n:{pitch}}" for n in columns), "dim")
    heading.rstrip()
    body = [shifted(row, name, edged(cells_of(row)), f" {name}") for row, name in enumerate(rows)]
    if is_slanted:
        edge = Text("-" * ((game.width - 1) * pitch + 5), "color(16) on color(235)")
        body = [shifted(-1, "", edge), *body, shifted(game.height, "", edge)]
    return Text("\n").join([shifted(-1, "", heading), *body, shifted(game.height, "", heading)])


def _put(text: Text, place: int, letter: Text) -> Text:
    return Text.assemble(text[:place], letter, text[place + 1 :], style=text.style)
