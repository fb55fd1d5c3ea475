"""Syzygy endgame tables at the root. python-chess reads them: an extra, since it is GPL."""

import os
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...engine.errors import InputError
from ...engine.games.chess.rules import FIFTY_MOVES
from ...engine.position import Position
from ...engine.records.chess.fen import fen_of

WIN = 2  # as the tables count. 1 is a win that the fifty-move rule makes a draw


class Probe(NamedTuple):
    best_moves: list[int]
    value: int  # theirs, for the mover
    hits: int


class Tables:
    def __init__(self, path: str) -> None:
        """Folders, joined as in PATH. Raises InputError."""
        try:
            import chess.syzygy
        except ImportError as error:
            raise InputError(
                "SyzygyPath needs python-chess: install plyzero with the extra 'syzygy'"
            ) from error
        self.path, self._board, self._prober = path, chess.Board, chess.syzygy.Tablebase()
        files: list[Path] = []
        for folder in (Path(each).expanduser() for each in path.split(os.pathsep) if each):
            if not folder.is_dir():
                raise InputError(f"SyzygyPath: {folder} is not a folder")
            self._prober.add_directory(str(folder))
            files += folder.glob("K*vK*.rtb[wz]")
        for suffix in (".rtbw", ".rtbz"):
            if not any(file.suffix == suffix for file in files):
                raise InputError(f"SyzygyPath: there are no {suffix} tables in {path}")
        self._most_pieces = max(len(file.stem) - len("v") for file in files)

    def probe(self, position: Position, moves: list[int]) -> Probe | None:
        """Those of the moves that hold the best result: in a win the quickest to a capture, a
        pawn's move or mate, and in a loss the slowest. None if the tables do not reach so far."""
        if np.count_nonzero(position.state.board) > self._most_pieces:
            return None
        if self._board(fen_of(position), chess960=True).clean_castling_rights():
            return None
        try:
            ranks = {move: self._rank(position.play(move)) for move in moves}
        except (LookupError, OSError, ValueError, struct.error) as error:
            raise InputError(f"a Syzygy table is missing or damaged: {error}") from error
        best = max(ranks.values())
        return Probe(
            [move for move in moves if ranks[move] == best], int(best[0] / WIN), len(moves)
        )

    def _rank(self, after: Position) -> tuple[int, int]:
        """For the player who has just moved: the result, and then its progress."""
        if after.is_over:  # the tables know nothing of repetitions
            return WIN * bool(after.black_value), 0
        board = self._board(fen_of(after))
        if not board.halfmove_clock:
            result = -self._prober.probe_wdl(board)
            plies = 1 if abs(result) == WIN else FIFTY_MOVES + 1
            return result, -int(np.sign(result)) * plies
        dtz = -self._prober.probe_dtz(board)
        sign, is_in_time = int(np.sign(dtz)), abs(dtz) + board.halfmove_clock <= FIFTY_MOVES
        return sign * (WIN if is_in_time else 1), -(dtz + sign)
