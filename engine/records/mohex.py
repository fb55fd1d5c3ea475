"""MoHex's self-play format: a heading with the board's size, then a game a line.

    #11 x 11 Hex 2026-01-31
    B[b3] W[j4][j4:0.37;i5:0.06;] -1.000000

The last number is the result for whoever would move next. MoHex's training files have the same
lines without that heading; each is one position, and only its last move is to be learned.
"""

import datetime
import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from ..errors import InputError
from ..games import Game, colour_sign, make_game
from ..position import Move, Position
from ..support.limits import check_game_length
from .record import GameRecord
from .transcript import Transcript

SMALLEST_SHARE = 0.006
HEADING = re.compile(r"#(\s*)(\d+)\s*x\s*(\d+)(?:\s+([a-z]\S*))?", re.IGNORECASE)
MOVE = re.compile(r"([BW])\[([^\]]*)\](?:\[([^\]]*)\])?", re.IGNORECASE)


def dumps(records: Sequence[GameRecord]) -> str:
    lines, game = [], None
    for record in records:
        if record.game != game:
            game = record.game
            today = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
            lines.append(f"#{game.width} x {game.height} {game.name.capitalize()} {today}")
        lines.append(_game_line(record))
    return "".join(f"{line}\n" for line in lines)


def loads(text: str, board: Game | None = None) -> list[GameRecord]:
    """`board` is for the lines that come before any heading."""
    records, holds_games = [], False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            if heading := HEADING.match(line):
                board = make_game((heading[4] or "hex").lower(), f"{heading[2]}x{heading[3]}")
                holds_games = not heading[1]  # a training file's heading has a space after the #
            elif line and not line.startswith("#"):
                if board is None:
                    raise InputError(
                        "a heading such as '#11 x 11 Hex' must come first, or give --boardsize"
                    )
                records.append(_read_line(board, line, holds_games))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from error
    return records


def _game_line(record: GameRecord) -> str:
    words = []
    for index, (state, move) in enumerate(zip(record.naming_states(), record.moves, strict=True)):
        name = partial(record.game.format_move, state)
        words.append(f"{'BW'[move.colour]}[{name(move.action)}]")
        if record.policies is not None and (shares := record.policies[index]).any():
            kept = np.flatnonzero(shares >= min(SMALLEST_SHARE, shares.max())).tolist()
            words[-1] += f"[{''.join(f'{name(a)}:{max(shares[a], 0.01):.2f};' for a in kept)}]"
    result = colour_sign(record.last_position().to_play) * (record.black_value or 0) + 0.0
    return " ".join([*words, f"{result:.6f}"])


def _read_line(game: Game, line: str, is_whole_game: bool) -> GameRecord:
    *words, last = line.split()
    result = _number(last, -1, "the line must end with a result from -1 to 1")
    check_game_length(len(words))
    transcript = Transcript(Position.start(game))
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
        transcript.add(Move(colour, game.parse_move(state, move[2])), f"move {number}", shared)
    position = transcript.position()
    if not is_whole_game and words and not policies.any():
        policies[-1, position.last_action] = 1
    return GameRecord(
        game,
        position.moves,
        black_value=colour_sign(position.to_play) * result,
        ending="rules" if position.is_over else "resignation",
        policies=policies if policies.any() else None,
    )


def _number(text: str, lowest: float, requirement: str) -> float:
    try:
        if lowest <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"{requirement}, not {text[:40]!r}")
