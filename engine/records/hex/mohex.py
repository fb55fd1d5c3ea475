"""MoHex's self-play format: a heading with the board's size, then a game a line.

    #11 x 11 Hex 2026-01-31
    B[b3] W[j4][j4:0.37;i5:0.06;] -1.000000

The last number is the result for whoever would move next. MoHex's training files have the same
lines without that heading; each is one position, only its last move is to be learned, and it
need have no result.
"""

import datetime
import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ...errors import InputError
from ...games import Game, Hex, colour_sign, make_game
from ...position import Move
from ...support.limits import check_game_length
from ..file_format import Assumed, Read, TextFormat, attempts
from ..record import GameRecord, start_of
from ..transcript import Transcript

SMALLEST_SHARE = 0.006
NO_MOVES = "-"  # nor any result
HEADING = re.compile(r"#(\s*)(\d+)\s*x\s*(\d+)(?:\s+([a-z]\S*))?", re.IGNORECASE)
MOVE = re.compile(r"([BW])\[([^\]]*)\](?:\[([^\]]*)\])?", re.IGNORECASE)


def dumps(records: Sequence[GameRecord]) -> str:
    lines, last_heading = [], None
    for record in records:
        game, space = record.game, " " * (record.black_value is None)
        heading = f"#{space}{game.width} x {game.height} {game.name.capitalize()}"
        if heading != last_heading:
            today = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
            lines.append(f"{(last_heading := heading)} {today}")
        lines.append(_game_line(record))
    return "".join(f"{line}\n" for line in lines)


def games(text: str, assumed: Assumed) -> Iterator[Read]:
    """What is `assumed` is for the lines that come before any heading."""
    return attempts(lambda line: _read_line(*line), _lines(text, assumed))


def _lines(text: str, assumed: Assumed) -> Iterator[tuple[str, tuple[Game, str, bool]]]:
    board, holds_games = None, False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            if heading := HEADING.match(line):
                board = make_game((heading[4] or "hex").lower(), f"{heading[2]}x{heading[3]}")
                holds_games = not heading[1]  # a training file's heading has a space after the #
            elif line and not line.startswith("#"):
                if board is None and not any(assumed):
                    raise InputError(
                        "a heading such as '#11 x 11 Hex' must come first, or give --boardsize"
                    )
                board = board or make_game(assumed.game or Hex.name, assumed.size)
                yield f"line {number}", (board, line, holds_games)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from error


def _game_line(record: GameRecord) -> str:
    words = []
    for index, (state, move) in enumerate(zip(record.naming_states(), record.moves, strict=True)):
        name = partial(record.game.format_move, state)
        words.append(f"{'BW'[move.colour]}[{name(move.action)}]")
        if record.policies is not None and (shares := record.policies[index]).any():
            kept = np.flatnonzero(shares >= min(SMALLEST_SHARE, shares.max())).tolist()
            words[-1] += f"[{''.join(f'{name(a)}:{max(shares[a], 0.01):.2f};' for a in kept)}]"
    if record.black_value is not None:
        result = colour_sign(record.last_position().to_play) * record.black_value + 0.0
        words.append(f"{result:.6f}")
    return " ".join(words) or NO_MOVES


def _read_line(game: Game, line: str, is_whole_game: bool) -> GameRecord:
    words, result = line.split() * (line != NO_MOVES), None
    if words and (is_whole_game or not MOVE.fullmatch(words[-1])):
        result = _number(words.pop(), -1, "the line must end with a result from -1 to 1")
    check_game_length(len(words))
    transcript = Transcript(start_of(game, None))
    policies = np.zeros((len(words), game.num_actions), np.float16)
    for number, (word, policy) in enumerate(zip(words, policies, strict=True), 1):
        if not (move := MOVE.fullmatch(word)):
            raise InputError(f"{word[:40]!r} is not a move such as B[a1]")
        colour, shared = "BW".index(move[1].upper()), []
        state = transcript.state_for(colour)
        for entry in filter(None, (move[3] or "").split(";")):
            name, _, share = entry.partition(":")
            shared.append(action := game.parse_move(state, name))
            policy[action] = _number(share, 0, f"the share of {name} must be from 0 to 1")
        if shared:
            policy /= policy.sum() or 1
        transcript.add(Move(colour, game.parse_move(state, move[2])), number, shared)
    position = transcript.position()
    if not is_whole_game and words and not policies.any():
        policies[-1, position.last_action] = 1
    return GameRecord(
        game,
        position.moves,
        black_value=None if result is None else colour_sign(position.to_play) * result,
        policies=policies if policies.any() else None,
    )


def _number(text: str, lowest: float, requirement: str) -> float:
    try:
        if lowest <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"{requirement}, not {text[:40]!r}")


FORMAT = TextFormat(
    name="mohex",
    suffixes=(),
    keeps=("results", "the search's policies"),
    start=re.compile(r"^[ \t]*(?:#.*+\s*+){0,20}?(?:# *\d+ *x *\d+(?![,\w])|[BW]\[)", re.I | re.M),
    games=games,
    dumps=dumps,
)
