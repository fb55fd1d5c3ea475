"""What is known of attacks, by position. All leaves of a tree share it, and the newest entry stays.

An entry is checked by 62 bits that have no part in finding it.
"""

from .board import EMPTY, KEY, NOWHERE, Board, key_of

ENTRY_WORDS, SIZE = 4, 8  # `Board.counts` has the number of entries in that place
MISSING = -1
INFINITE = 2**15 - 1


def find(board: Board, attacker: int, mover: int, move: int) -> int:
    """The entry of the position with `mover` to move, after the opponent's `move` if it is one."""
    entry = _key(board, attacker, mover, move, 0) & board.counts[SIZE] - 1
    for word in range(2):
        if board.table[ENTRY_WORDS * entry + word] != _key(board, attacker, mover, move, word + 1):
            return MISSING
    return ENTRY_WORDS * entry


def store(
    board: Board, attacker: int, mover: int, to_win: int, to_lose: int, move: int, plies: int
) -> None:
    """The two numbers say how many positions must yet be settled for the mover to succeed or fail.

    Once the attack is proven, `move` is the best, and five is made within `plies`.
    """
    entry = ENTRY_WORDS * (_key(board, attacker, mover, NOWHERE, 0) & board.counts[SIZE] - 1)
    for word in range(2):
        board.table[entry + word] = _key(board, attacker, mover, NOWHERE, word + 1)
    board.table[entry + 2] = to_win | to_lose << 16
    board.table[entry + 3] = move | plies << 16


def numbers_of(board: Board, entry: int) -> tuple[int, int]:
    return board.table[entry + 2] & 0xFFFF, board.table[entry + 2] >> 16


def move_of(board: Board, entry: int) -> int:
    return board.table[entry + 3] & 0xFFFF


def plies_of(board: Board, entry: int) -> int:
    return board.table[entry + 3] >> 16


def _key(board: Board, attacker: int, mover: int, move: int, word: int) -> int:
    """The first points hold no stones, so their keys tell the roles apart."""
    roles = key_of(board, 2 * attacker + mover, 1, word)
    return (
        board.counts[KEY + word] ^ roles ^ key_of(board, move, 2 - mover if move else EMPTY, word)
    )
