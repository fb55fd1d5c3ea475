"""Reads openings in the forms that match runners use."""

import itertools
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.position import Position
from ...engine.records import formats, sgf
from ...engine.records.chess import pgn
from ...engine.records.chess.fen import position_from_fen
from ...engine.records.file_format import Assumed, attempts, strictly
from ...engine.records.gomoku.openings import actions_in, are_joined
from ...engine.records.record import GameRecord
from ...engine.support.files import read_text

log = logging.getLogger(__name__)

CHECKED_AHEAD = 100  # a file of millions is read only as far as the match gets
EPD = re.compile(r"(\S+/\S+(?:\s+[^\s;]+){1,3})(\s+\d+\s+\d+)?")
NO_MOVES = ("position", "startpos", "moves")  # USI's words before them


@dataclass(frozen=True, eq=False)
class FromFen(Position):
    """Its moves begin at another position than the game's own start."""

    fen: str = ""


def read_openings(
    path: Path, game: Game, plies: int | None = None, takes_fen: bool = True
) -> Iterator[Position]:
    """Each is cut after `plies` moves. A bad one is an error at first, and later it is skipped."""
    text, as_records = read_text(path), (sgf.FORMAT, pgn.FORMAT)
    if any(path.suffix.lower() in f.suffixes or f.start.match(text.lstrip()) for f in as_records):
        games = enumerate(formats.games_in(path, Assumed(game.name, game.size_text)), 1)
        reads = (_of_game(read, game, plies, f"{path}, game {number}") for number, read in games)
    else:
        text = re.sub("#.*", "", text)
        is_joined = are_joined(text, game)
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        reads = attempts(
            lambda line: _of_line(line, game, plies, is_joined),
            ((f"{path}, line {number}", line) for number, line in lines if line.strip(',;" \t')),
        )
    reads = reads if takes_fen else (_without_fen(read, path) for read in reads)
    if not (first := list(strictly(itertools.islice(reads, CHECKED_AHEAD)))):
        raise InputError(f"{path} holds no openings")
    return itertools.chain(first, _without_errors(reads))


def _without_fen(read: Position | InputError, path: Path) -> Position | InputError:
    if isinstance(read, FromFen):
        return InputError(f"{path}: an opening from a FEN cannot be sent to a GTP program")
    return read


def _without_errors(reads: Iterator[Position | InputError]) -> Iterator[Position]:
    for read in reads:
        if isinstance(read, InputError):
            log.warning("skipped %s", read)
        else:
            yield read


def _of_game(
    read: GameRecord | InputError, game: Game, plies: int | None, place: str
) -> Position | InputError:
    if isinstance(read, InputError):
        return read
    return next(attempts(lambda record: _of_record(record, game, plies), [(place, read)]))


def _of_record(record: GameRecord, game: Game, plies: int | None) -> Position:
    if (record.game.family, record.game.size_text) != (game.family, game.size_text):
        raise InputError(f"it is of {record.game.name} {record.game.size_text}")
    moves = record.moves[: None if plies is None else record.setup + plies]
    position = replace(record, game=game, moves=moves, komi=None, rules=None).last_position()
    if len(moves) < len(record.moves):
        position = position.with_turn(record.moves[len(moves)].colour)
    elif record.next_colour is not None:
        position = position.with_turn(record.next_colour)
    if position.is_over:
        raise InputError("it is played to its end; --opening-plies cuts it short")
    return FromFen(**vars(position), fen=record.fen) if record.fen else position


def _of_line(line: str, game: Game, plies: int | None, is_joined: bool) -> Position:
    if epd := EPD.match(line):
        fen = " ".join([*epd[1].split(), "-", "-"][:4] + (epd[2] or "0 1").split())
        if (position := position_from_fen(game, fen)).is_over:
            raise InputError("the game is over in this position")
        return FromFen(**vars(position), fen=fen)
    words = [word for word in re.findall(r"[^\s,;\"]+", line) if word not in NO_MOVES]
    position = Position.start(game)
    if (actions := actions_in(line, game, is_joined)) is not None:
        words = [position.format(action) for action in actions]
    for word in words[:plies]:
        if (position := position.play_text(word)).is_over:
            raise InputError(f"{word} ends the game")
    return position
