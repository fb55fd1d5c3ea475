"""Self-play on several boards at once, each with its share of the moves."""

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

# On each device. With fewer, launching its steps would take an accelerator longer than doing them.
# A board whose share is smaller gets this many games, and moves in them less often.
FEWEST_GAMES = 1024
GAMES_MULTIPLE = 64


@dataclass
class _Board:
    stream: SelfPlay
    owed: float  # moves, over all its games


def games_by_board(mix: Mapping[Game, float], config: SelfPlayConfig) -> dict[Game, int]:
    """The games in play on each. A CPU takes boards one by one, so there each gets a full batch."""
    devices, counts = local_mesh().size, {}
    for game, share in mix.items():
        whole = config.batch_size(game, devices)
        part = max(GAMES_MULTIPLE * round(share * whole / GAMES_MULTIPLE), FEWEST_GAMES * devices)
        counts[game] = whole if on_cpu() else min(part, whole)
    return counts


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
        counts = games_by_board(mix, self._config)
        self._boards = {key: self._boards[key] for key in self._boards if key in counts.items()}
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
            whole = self._config.batch_size(game, local_mesh().size)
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
