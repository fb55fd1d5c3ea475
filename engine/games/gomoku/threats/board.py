"""A board that knows, stone by stone, what a stone on each point would make for either colour.

A point is an index into a board with a wide border. Memory that is all zeros is an empty board.
"""

from typing import NamedTuple

Numbers = list[int]  # in compiled code, a pointer

REACH = 5  # the far end of a five decides whether it is exact, or closed
PITCH = 20 + REACH  # one strip serves as both borders
MARGIN = REACH * (PITCH + 1)
ORIGIN, POINTS = 2 * MARGIN, 1024
STEPS = (1, PITCH, PITCH + 1, PITCH - 1)
NOWHERE = 0
BLACK, WHITE, EMPTY, EDGE = 0, 1, 0, 3  # a stone is its colour plus 1
HALF_BITS = 2 * REACH
HALVES = 1 << HALF_BITS

# A pattern counts in one of these fields, so the sum of a point's four says all that it makes.
OPEN_TWO, THREE, OPEN_THREE, FOUR, OPEN_FOUR, FIVE = (1 << 3 * field for field in range(6))
OPEN_TWOS, THREES, OPEN_THREES, FIVES = 7 * OPEN_TWO, 7 * THREE, 7 * OPEN_THREE, 7 * FIVE
OPEN_FOURS, FORCING, STRENGTH = 7 * OPEN_FOUR, 8 * FIVE - FOUR, 8 * FIVE - 1
# Only a colour with fouls has these. An overline counts as two fours.
FOUL_THREE, FOUL_FOUR = 8 * FIVE, 64 * FIVE
TWO_THREES, TWO_FOURS = 6 * FOUL_THREE, 14 * FOUL_FOUR

# The places of `Board.counts`. The first two are for each colour: the empty points on which it
# would make five, and their sum, which is the point if there is one.
FIVE_COUNT, FIVE_SUM, KEY, IS_FRAMED = 0, 2, 4, 7
KEY_WORDS = 3
# The places of `Board.rules`.
WIDTH, HEIGHT, CLOSED_FIVE_WINS = range(3)


class Board(NamedTuple):
    counts: Numbers
    stones: Numbers
    lines: Numbers  # by point and direction, two bits for each point behind and then ahead
    made: Numbers  # by point and colour, the sum of its patterns
    table: Numbers
    # These never change.
    rules: Numbers
    halves: Numbers  # by the bits behind, then by those ahead: 16 bits of a place for each colour
    patterns: Numbers
    keys: Numbers  # by point and stone


BOARD_SIZES = (16, POINTS, 4 * POINTS, 2 * POINTS)


def point_of(board: Board, cell: int) -> int:
    return ORIGIN + cell // board.rules[WIDTH] * PITCH + cell % board.rules[WIDTH]


def cell_of(board: Board, point: int) -> int:
    return (point - ORIGIN) // PITCH * board.rules[WIDTH] + (point - ORIGIN) % PITCH


def set_up(board: Board, signs: Numbers, first: int) -> None:
    """Changes only the points that differ from the position before."""
    width, height = board.rules[WIDTH], board.rules[HEIGHT]
    if not board.counts[IS_FRAMED]:
        board.counts[IS_FRAMED] = 1
        for point in range(MARGIN, POINTS - MARGIN):
            if not (0 <= point - ORIGIN < height * PITCH and (point - ORIGIN) % PITCH < width):
                put(board, point, EDGE)
    for row in range(height):
        for column in range(width):
            point, sign = ORIGIN + row * PITCH + column, signs[first + row * width + column]
            stone = (sign > 0) + 2 * (sign < 0)
            if board.stones[point] != stone:
                put(board, point, stone)


def put(board: Board, point: int, stone: int) -> None:
    """EMPTY takes a stone off."""
    old = board.stones[point]
    board.stones[point] = stone
    for word in range(KEY_WORDS):
        board.counts[KEY + word] ^= key_of(board, point, old, word)
        board.counts[KEY + word] ^= key_of(board, point, stone, word)
    for colour in range(2):
        if made_by(board, point, colour) & FIVES:
            _count_five(board, point, colour, (stone == EMPTY) - (old == EMPTY))
    for direction in range(4):
        for far in range(REACH):
            away, change = (far + 1) * STEPS[direction], (stone - old) << 2 * far
            _renew(board, point + away, direction, change)
            _renew(board, point - away, direction, change << HALF_BITS)


def key_of(board: Board, point: int, stone: int, word: int) -> int:
    return board.keys[(4 * point + stone) * KEY_WORDS + word]


def made_by(board: Board, point: int, colour: int) -> int:
    return board.made[2 * point + colour]


def pattern_of(board: Board, point: int, direction: int, colour: int) -> int:
    places = _places(board, board.lines[4 * point + direction])
    return board.patterns[places >> 16 * colour & 0xFFFF]


def five_count(board: Board, colour: int) -> int:
    return board.counts[FIVE_COUNT + colour]


def five_point(board: Board, colour: int) -> int:
    """One of them, where there are any."""
    if five_count(board, colour) == 1:
        return board.counts[FIVE_SUM + colour]
    point = ORIGIN
    while board.stones[point] != EMPTY or not made_by(board, point, colour) & FIVES:
        point += 1
    return point


def may_be_foul(made: int) -> bool:
    """True of every forbidden point, and of a few others. No white stone makes a point so."""
    return made & (TWO_THREES | TWO_FOURS) != 0 and made & FIVES == 0


def is_surely_foul(board: Board, point: int, colour: int) -> bool:
    """True of all forbidden points but a few: a three whose straight four is in doubt counts as
    none. So a defender is never denied a move that the rules allow."""
    made = made_by(board, point, colour)
    if not may_be_foul(made):
        return False
    if made & TWO_FOURS:
        return True
    put(board, point, colour + 1)
    threes = 0
    for direction in range(4):
        if pattern_of(board, point, direction, colour) & FOUL_THREE:
            is_real = False
            for way in range(-1, 2, 2):
                end = point
                while board.stones[end] == colour + 1:
                    end += way * STEPS[direction]
                is_real |= (
                    board.stones[end] == EMPTY
                    and pattern_of(board, end, direction, colour) == OPEN_FOUR + FOUL_FOUR
                    and made_by(board, end, colour) & (FIVES | TWO_THREES | TWO_FOURS) == 0
                )
            threes += is_real
    put(board, point, EMPTY)
    return threes > 1


def list_blocks(board: Board, defender: int, moves: Numbers, end: int) -> int:
    """Appends the moves that leave the attacker no five to make, fouls too. Gives the new end."""
    attacker = 1 - defender
    if five_count(board, attacker) == 1:
        moves[end] = five_point(board, attacker)
        end += 1
    if not board.rules[CLOSED_FIVE_WINS]:  # so a stone at its end may spoil a five
        five = five_point(board, attacker)
        if five_count(board, attacker) > 1:
            end = _if_it_blocks(board, defender, five, moves, end)
        for direction in range(4):
            if pattern_of(board, five, direction, attacker) & FIVES:
                for way in range(-1, 2, 2):
                    beyond = five + way * STEPS[direction]
                    while board.stones[beyond] == attacker + 1:
                        beyond += way * STEPS[direction]
                    if board.stones[beyond] == EMPTY:
                        end = _if_it_blocks(board, defender, beyond, moves, end)
    return end


def _if_it_blocks(board: Board, defender: int, point: int, moves: Numbers, end: int) -> int:
    put(board, point, defender + 1)
    moves[end] = point
    end += five_count(board, 1 - defender) == 0
    put(board, point, EMPTY)
    return end


def _places(board: Board, line: int) -> int:
    return board.halves[line & HALVES - 1] + board.halves[HALVES + (line >> HALF_BITS)]


def _renew(board: Board, point: int, direction: int, change: int) -> None:
    line = board.lines[4 * point + direction]
    before, after = _places(board, line), _places(board, line + change)
    board.lines[4 * point + direction] = line + change
    for colour in range(2):
        old = board.made[2 * point + colour]
        new = old - board.patterns[before >> 16 * colour & 0xFFFF]
        new += board.patterns[after >> 16 * colour & 0xFFFF]
        board.made[2 * point + colour] = new
        if (old ^ new) & FIVES and board.stones[point] == EMPTY:
            _count_five(board, point, colour, (new & FIVES != 0) - (old & FIVES != 0))


def _count_five(board: Board, point: int, colour: int, change: int) -> None:
    board.counts[FIVE_COUNT + colour] += change
    board.counts[FIVE_SUM + colour] += change * point
