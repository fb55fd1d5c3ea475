"""c-gomoku-cli's openings: `h8i9` from the top left with I, or `0,0, 1,1` from the centre."""

import re
from collections.abc import Iterator

from ...errors import InputError
from ...games import Game, Gomoku

JOINED = re.compile(r"^\s*([a-z][0-9]{1,2}){2,}\s*$", re.IGNORECASE | re.MULTILINE)
POINT, OFFSETS = re.compile(r"([a-z])([0-9]{1,2})"), re.compile(r"[-+0-9,\s]+")


def are_joined(text: str, game: Game) -> bool:
    """Whether a file runs its cells together. One line tells it for those with a single cell."""
    return isinstance(game, Gomoku) and bool(JOINED.search(text))


def actions_in(line: str, game: Game, is_joined: bool) -> list[int] | None:
    """None if the line is in neither form. Raises InputError."""
    is_known = isinstance(game, Gomoku) and (is_joined or OFFSETS.fullmatch(line))
    return list(_cells(line, game)) if is_known else None


def _cells(line: str, game: Game) -> Iterator[int]:
    if OFFSETS.fullmatch(line):
        numbers = re.findall(r"[-+]?[0-9]{1,9}", line)
        if len(numbers) % 2:
            raise InputError("offsets from the centre come in pairs")
        pairs = list(zip(numbers[::2], numbers[1::2], strict=True))
        points = [
            (f"{x},{y}", int(x) + game.width // 2, int(y) + game.height // 2) for x, y in pairs
        ]
    elif POINT.sub("", line := line.lower()):
        raise InputError("the other lines are written like h8i9j8, and this one is not")
    else:
        points = [(x + y, ord(x) - ord("a"), int(y) - 1) for x, y in POINT.findall(line)]
    for text, column, row in points:
        if not (0 <= column < game.width and 0 <= row < game.height):
            raise InputError(f"{text} is not on the {game.size_text} board")
        yield row * game.width + column
