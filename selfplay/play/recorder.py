"""Cuts the arrays of played moves into game records. Only a finished game costs Python any work."""

from typing import Any, NamedTuple

import numpy as np

from ...engine.games import Game, colour_sign
from ...engine.position import Move, Position
from ...engine.records.record import GameRecord
from ...engine.support import batches
from .lanes import ENDINGS, NOT_ENDED, Starts, Steps
from .openings import moves_of

FIRST_ROOM = 64  # moves a game


class FinishedGame(NamedTuple):
    record: GameRecord
    was_played_out: bool  # chosen at the start, so these games are a fair sample
    resignation_verdict: int  # Black's result had the game stopped early; 0 if it never would
    evaluator_values: np.ndarray  # for Black, before each searched move


class Chunk(NamedTuple):
    starts: Starts
    openings: np.ndarray  # [B, longest, 2] the random moves that led to those
    steps: Steps


class _Rows(NamedTuple):
    """[B, room, ...] each lane's game so far, by ply."""

    moves: Any  # places in `Recorder._moves`
    policies: Any
    action_values: Any
    evaluator_values: Any


def move_bytes(game: Game) -> int:
    """Of a searched move's policy and values, here, in a file and in the replay window."""
    return 2 * game.num_actions * np.dtype(np.float16).itemsize


class Recorder:
    def __init__(self, start: Position, lanes: int) -> None:
        self._start, actions = start, start.game.num_actions
        self._moves = [Move(colour, action) for colour in range(2) for action in range(actions)]
        self._plies = np.zeros(lanes, int)
        self._origins: dict[int, tuple[Starts, np.ndarray]] = {}
        shape = (lanes, FIRST_ROOM)
        policies, values = np.zeros((2, *shape, actions), np.float16)
        self._rows = _Rows(np.zeros(shape, np.int32), policies, values, np.zeros(shape, np.float32))

    def take_in(self, chunk: Chunk) -> list[FinishedGame]:
        finished, origin = [], (chunk.starts._replace(states=None), chunk.openings)
        for index in range(len(chunk.steps.begins)):
            step = batches.take(chunk.steps, index)
            self._plies[step.begins] = chunk.starts.ply[step.begins]
            self._origins |= dict.fromkeys(np.flatnonzero(step.begins).tolist(), origin)
            self._note(step)
            ended = np.flatnonzero(step.ending != NOT_ENDED).tolist()
            finished += [self._finished(lane, step) for lane in ended]
        return finished

    def _note(self, step: Steps) -> None:
        while self._plies.max() >= self._rows.moves.shape[1]:
            self._rows = _Rows(*(np.concatenate([rows, rows], 1) for rows in self._rows))
        played, lanes = step.played, np.arange(len(self._plies))
        colours = played.colour.astype(np.int32)
        columns = (
            colours * self._start.game.num_actions + played.action,
            played.policy,
            played.action_values,
            colour_sign(colours) * played.evaluator_value,
        )
        for rows, column in zip(self._rows, columns, strict=True):
            rows[lanes, self._plies] = column
        self._plies += step.is_played

    def _finished(self, lane: int, step: Steps) -> FinishedGame:
        (starts, openings), game = self._origins[lane], self._start.game
        first, end = starts.ply[lane], self._plies[lane]
        moves, policies, action_values, values = (rows[lane, :end].copy() for rows in self._rows)
        policies[:first], action_values[:first] = 0, np.nan
        searched = map(self._moves.__getitem__, moves[first:].tolist())
        record = GameRecord(
            game,
            (*self._start.moves, *moves_of(openings[lane]), *searched),
            float(step.black_value[lane]),
            ENDINGS[step.ending[lane]],
            policies=policies,
            action_values=action_values,
            komi=float(starts.komi[lane]) if game.territory else None,
            rules=self._start.rules,
            setup=self._start.setup,
            tally=self._start.tally,
        )
        is_played_out, verdict = bool(starts.is_played_out[lane]), int(step.verdict[lane])
        return FinishedGame(record, is_played_out, verdict, values[first:])
