"""Where GTP puts Go's handicap stones."""

from ...errors import InputError
from ..interface import Game


def most_fixed_stones(game: Game) -> int:
    if game.width != game.height or game.width < 7:
        return 0
    return 4 if game.width == 7 or game.width % 2 == 0 else 9


def fixed_handicap(game: Game, count: int) -> list[int]:
    if not 2 <= count <= (most := most_fixed_stones(game)):
        takes = f"2 to {most}" if most else "no fixed handicap"
        raise InputError(f"invalid number of stones: {game.size_text} takes {takes}")
    near = 2 if game.width < 13 else 3
    middle, far = game.width // 2, game.width - 1 - near
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    has_centre = count > 4 and count % 2
    cells = (corners + sides)[: count - has_centre] + [(middle, middle)] * has_centre
    return [row * game.width + column for row, column in cells]
