"""The numbers of `INFO rule`, with what a brain must know of each game before JAX has loaded."""

from typing import NamedTuple


class Rule(NamedTuple):
    game: str
    overlines_win: tuple[bool, bool]  # for Black and for White
    closed_five_wins: bool = True
    has_fouls: bool = False


RULES = {
    0: Rule("gomoku", (True, True)),
    1: Rule("gomoku-exact", (False, False)),
    4: Rule("renju", (False, True), has_fouls=True),
    8: Rule("caro", (True, True), closed_five_wins=False),
    9: Rule("caro-exact", (False, False), closed_five_wins=False),
}
YIXINS_RULES = RULES | {2: RULES[4]}  # for other managers, 2 is the continuous game
