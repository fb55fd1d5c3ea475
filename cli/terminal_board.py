"""A position as coloured text. Without colour, the letters and brackets still say everything."""

import numpy as np
from rich.text import Text

from ..engine.games import Game
from ..engine.play.live_game import LiveGame

LETTERS = {1: "X", -1: "O"}
INKS = {"black": 16, "white": 231, "red": 124, "blue": 19, "green": 22, "yellow": 226}
EMPTY = Text(".", "color(237)")
STONE = "●"
FORBIDDEN = ("*", "bold color(124)")
BACKGROUNDS = {"rack": "on color(68)"}
WOOD, WINNING = "on color(137)", "on color(64)"
BRACKETS = "bold color(226)"


def piece(game: Game, sign: int, has_colour: bool) -> Text:
    if not sign:
        return EMPTY
    names = game.colour_names if INKS.keys() >= set(game.colour_names) else game.gtp_colours
    return Text(STONE if has_colour else LETTERS[sign], f"bold color({INKS[names[sign < 0]]})")


def board_text(live: LiveGame, has_colour: bool) -> Text:
    """The last move is in round brackets, a winning line in square ones, and dead stones small.

    A star is a forbidden point.
    """
    game, position = live.game, live.position
    dead = verdict.dead if (verdict := live.verdict) else ()
    stones = game.stones(position.state)
    if stones is None:
        return Text(game.draw(position.state))
    marks = dict.fromkeys(game.winning_line(position.state), "[]")
    if last := live.last_cell:
        marks.setdefault(last, "()")
    forbidden = {game.cell_of(position.state, action) for action in position.forbidden_actions}
    columns, rows = game.column_names(), game.row_names()
    is_slanted = game.board_style == "hexagons"
    is_roomy = game.width * 4 + is_slanted * game.height * 2 <= 66
    pitch = 4 if is_roomy else max(map(len, columns)) + 1
    margin, ground = max(map(len, rows)) + 1, BACKGROUNDS.get(game.board_style, WOOD)
    exists = game.existing_cells()

    def shifted(row: int, label: str, middle: Text, after: str = "", column: int = 0) -> Text:
        indent = " " * (is_slanted * (row + 1) * pitch // 2 + column * pitch)
        return Text.assemble(indent, (f"{label:>{margin - 1}} ", "dim"), middle, (after, "dim"))

    def cells_of(row: int) -> Text:
        text = Text(" " * ((game.width - 1) * pitch + 3), ground)
        for column in np.flatnonzero(exists[row]).tolist():
            letter = piece(game, sign := int(stones[row, column]), has_colour)
            if (row, column) in dead:
                letter = Text(LETTERS[sign].lower(), letter.style)
            if (row, column) in forbidden:
                letter = Text(*FORBIDDEN)
            text = _put(text, 1 + column * pitch, letter)
        for column in (column for marked, column in marks if marked == row):
            middle, brackets = 1 + column * pitch, marks[row, column]
            for place, bracket in zip((middle - 1, middle + 1), brackets, strict=True):
                text = _put(text, place, Text(bracket, BRACKETS))
            if brackets == "[]":
                text.stylize(WINNING, middle - 1, middle + 2)
        return text

    def labelled(row: int) -> Text:
        first, last = np.flatnonzero(exists[row])[[0, -1]].tolist()
        cells = cells_of(row)[first * pitch : last * pitch + 3]
        if game.has_goal_edges:
            edge = Text("\\", "bold color(231) on color(255)" if has_colour else "")
            cells = Text.assemble(edge, cells, edge)
        return shifted(row, rows[row], cells, f" {rows[row]}", first)

    heading = " " * (1 + game.has_goal_edges) + "".join(f"{name:{pitch}}" for name in columns)
    above, below = (shifted(row, "", Text(heading.rstrip(), "dim")) for row in (-1, game.height))
    body = [labelled(row) for row in range(game.height) if exists[row].any()]
    if game.has_goal_edges:
        edge = Text("-" * ((game.width - 1) * pitch + 5), "color(16) on color(235)")
        body = [shifted(-1, "", edge), *body, shifted(game.height, "", edge)]
    # Far from the cells, slanted columns' letters would mislead.
    is_top_short = is_slanted and exists[0].sum() < exists[-1].sum()
    return Text("\n").join([*[above] * (not is_top_short), *body, below])


def _put(text: Text, place: int, letter: Text) -> Text:
    return Text.assemble(text[:place], letter, text[place + 1 :], style=text.style)
