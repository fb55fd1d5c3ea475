"""The most that is accepted from outside. Each is far above real use; docs/limits.md lists them."""

from ..errors import InputError

LONGEST_LINE = 2**20  # characters in one command
LONGEST_GAME = 100_000  # moves
DEEPEST_SGF_NESTING = LONGEST_GAME  # some servers open a variation for every move
MOST_SGF_NODES = 10 * LONGEST_GAME  # in one game, with its variations
LARGEST_TEXT_FILE = 2**30
LARGEST_BINARY_FILE = 2**33
MOST_OPEN_POSITIONS = 20_000  # in the analysis engine
MOST_BLOCKS, MOST_CHANNELS = 1000, 4096  # in another program's network
LARGEST_LC0_NETWORK = 2**31 - 1  # bytes, unpacked: protobuf's own limit

LINE_TOO_LONG = f"the line is too long: the limit is {LONGEST_LINE:,} characters"


def check_game_length(moves: int) -> None:
    if moves > LONGEST_GAME:
        raise InputError(f"the game is too long: the limit is {LONGEST_GAME:,} moves")
