"""Self-play on several boards at once, each with its share of the moves."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...engine.games import Game
from ...engine.position import Position
from ...engine.search.evaluators import Evaluator
from ...engine.support.devices import local_mesh, on_cpu
from .background import Background
from .recorder import FinishedGame
from .stream import SelfPlay, SelfPlayConfig

# Of the games in play. With fewer, launching a board's steps would take an accelerator longer than
# doing them. A board with a smaller share gets this many, and moves in them less often.
SMALLEST_SHARE = 1 / 16
GAMES_MULTIPLE = 64


@dataclass
class _Board:
    stream: SelfPlay
    owed: float  # moves, over all its games


def full_batch(mix: Mapping[Game, float], config: SelfPlayConfig) -> int:
    """The games that the devices would play on a board of about the mix's mean size."""
    mean = sum(share * game.num_actions for game, share in mix.items())
    usual = min(mix, key=lambda game: abs(game.num_actions - mean))
    return config.batch_size(usual, local_mesh().size)


def games_on_a_board(share: float, whole: int) -> int:
    """A CPU takes positions one by one, so there each board gets a full batch."""
    part = GAMES_MULTIPLE * math.ceil(max(share, SMALLEST_SHARE) * whole / GAMES_MULTIPLE)
    return whole if on_cpu() else min(part, whole)


class MixedPlay:
    """An accelerator begins on the main board. Each other joins in once it has been compiled."""

    def __init__(self, config: SelfPlayConfig, seed: int) -> None:
        self._config, self._random = config, np.random.default_rng(seed)
        self._boards: dict[tuple[Game, int], _Board] = {}
        self._background = Background()
        self.evaluations = self.positions = 0  # as a stream counts them

    def play(
        self, mix: Mapping[Game, float], moves: float, evaluator: Evaluator
    ) -> Iterator[FinishedGame]:
        """As much as `moves` moves in a full batch of games would be, shared among the boards."""
        whole = full_batch(mix, self._config)
        counts = {game: games_on_a_board(share, whole) for game, share in mix.items()}
        self._boards = {key: self._boards[key] for key in self._boards if key in counts.items()}
        self._background.keep_only(counts.items())
        main, *others = sorted(mix, key=lambda game: -mix[game])
        for game in (main, *others):
            if (key := (game, counts[game])) not in self._boards:
                opening = partial(self._open, *key, moves, evaluator, self._random.spawn(1)[0])
                if on_cpu() or game == main:
                    self._boards[key] = opening()
                elif (job := self._background.job(key, opening)).done():
                    self._boards[key] = job.result()
                    self._background.forget(key)
                else:
                    continue
            yield from self._advance(self._boards[key], mix[game] * whole * moves, evaluator)

    def close(self) -> None:
        self._background.close()

    def _open(
        self, game: Game, count: int, moves: float, judge: Evaluator, random: np.random.Generator
    ) -> _Board:
        config, seed = replace(self._config, parallel_games=count), int(random.integers(2**32))
        stream = SelfPlay(Position.start(game), config, seed, most_moves=max(int(moves), 1))
        stream.prepare(judge)
        # Boards out of phase with each other make rounds of an even length.
        return _Board(stream, random.random() * stream.batch_size * stream.moves_per_call)

    def _advance(self, board: _Board, due: float, evaluator: Evaluator) -> Iterator[FinishedGame]:
        stream = board.stream
        calls, board.owed = divmod(board.owed + due, stream.batch_size * stream.moves_per_call)
        for _ in range(int(calls)):
            evaluations, positions = stream.evaluations, stream.positions
            finished = stream.advance(evaluator)
            self.evaluations += stream.evaluations - evaluations
            self.positions += stream.positions - positions
            yield from finished
