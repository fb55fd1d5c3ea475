"""MoHex's self-play format: a heading with the board's size, then a game a line.

    #11 x 11 Hex 2026-01-31
    B[b3] W[j4][j4:0.37;i5:0.06;] -1.000000

The last number is the result for whoever would move next. MoHex's training files have the same
lines without that heading; each is one position, and only its last move is to be learned.
"""

import datetime
import re
from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..games import Game, colour_sign, make_game
from ..position import Position
from .record import GameRecord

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
    positions = Position.start(record.game).replay(record.moves)
    words = []
    for index, (colour, action) in enumerate(record.moves):
        name = positions[index].format
        words.append(f"{'BW'[colour]}[{name(action)}]")
        if record.policies is not None and (shares := record.policies[index]).any():
            kept = np.flatnonzero(shares >= min(SMALLEST_SHARE, shares.max())).tolist()
            words[-1] += f"[{''.join(f'{name(a)}:{max(shares[a], 0.01):.2f};' for a in kept)}]"
    result = colour_sign(positions[-1].to_play) * (record.black_value or 0) + 0.0
    return " ".join([*words, f"{result:.6f}"])


def _read_line(game: Game, line: str, is_whole_game: bool) -> GameRecord:
    *words, last = line.split()
    result = _number(last, -1, "the line must end with a result from -1 to 1")
    position = Position.start(game)
    policies = np.zeros((len(words), game.num_actions), np.float16)
    for word, policy in zip(words, policies, strict=True):
        if not (move := MOVE.fullmatch(word)):
            raise InputError(f"{word[:40]!r} is not a move such as B[a1]")
        position = position.with_turn("BW".index(move[1].upper()))
        for entry in filter(None, (move[3] or "").split(";")):
            name, _, share = entry.partition(":")
            action = game.parse_move(position.state, name)
            position.check_legal(action)
            policy[action] = _number(share, 0, f"the share of {name} must be from 0 to 1")
        policy /= policy.sum() or 1
        position = position.play_text(move[2])
    if not is_whole_game and words and not policies.any():
        policies[-1, position.moves[-1].action] = 1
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
