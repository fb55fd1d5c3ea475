"""Self-play and training in turns on one GPU, on all of a config's board sizes at once."""

import copy
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.games.hex.rules import Hex
from ...engine.support.devices import local_mesh, on_cpu
from ...models.resnet.model import Model
from ...models.training import Trainer
from ..loop.config import LoopConfig
from ..loop.schedule import Schedule
from .games import Counts, Games
from .weights import CHANNELS, packed

DEFAULT_LANES = 16_384
LARGEST_ERROR = 0.2  # of a logit
LONGEST_SIDE = 19
STEPS_PER_CALL = 2  # on one board size; more would tilt the network towards it


class HopperRun:
    """On a CPU, where it can be rehearsed, XLA takes the place of the network's kernel."""

    def __init__(self, start: Model, config: LoopConfig) -> None:
        schedule = Schedule.of(config, start.architecture, from_weights=True)
        architecture, mix = schedule.steps[-1].architecture, schedule.final_mix
        if architecture.channels != CHANNELS or architecture.blocks % 2:
            raise InputError(f"the kernel needs an even number of blocks of {CHANNELS} channels")
        for board in mix:
            _check_playable(board, config)
        self.config, self._start, self._began = config, start, time.monotonic()
        self._random = np.random.default_rng(config.seed)
        grown = start.grown(architecture, config.seed)
        self.trainer = Trainer(grown, config.training, local_mesh(1))
        self.trainer.warm_up_gently()
        self.network = self.trainer.network(start.game)
        self._call_size = STEPS_PER_CALL * self.trainer.batch_size
        with ThreadPoolExecutor(len(mix)) as threads:  # it is mostly compilation
            seeds = self._random.integers(2**62, size=len(mix)).tolist()
            self.boards = list(threads.map(self._games_on, mix, mix.values(), seeds))
        self._counts = [Counts(0, 0, 0, 0)] * len(mix)
        self._owed = np.zeros(len(mix))  # examples to train on

    def _games_on(self, game: Game, share: float, seed: int) -> Games:
        config = self.config
        lanes = max(round(share * (config.selfplay.parallel_games or DEFAULT_LANES)), 1)
        capacity = max(round(share * config.replay.window), 1)
        games = Games(game, config, self.trainer.architecture.blocks, lanes, capacity, seed)
        if not on_cpu():  # no test reaches the network's kernel, so every run checks it
            error = games.kernel_error(self.trainer.architecture, self.trainer.state.average)
            if not error < LARGEST_ERROR:
                raise InputError(f"on {game.size_text} the network's kernel is wrong by {error}")
        blank = [(game, games.examples(np.zeros(self._call_size)))]
        copy.copy(self.trainer).train(blank, np.random.default_rng(0), 0)
        return games

    @property
    def totals(self) -> Counts:
        return Counts(*np.sum(self._counts, 0).tolist())

    def play(self) -> None:
        """About `round_moves` moves in every game, with the averaged weights."""
        params = self.trainer.state.average
        weights = packed(params)
        for _ in range(self.config.replay.round_moves * self.config.selfplay.simulations):
            for games in self.boards:
                games.search()
                if on_cpu():
                    games.evaluate_through_xla(self.network, params)
                else:
                    games.evaluate(weights)
        for games in self.boards:
            games.finish()
        before, self._counts = self._counts, [games.counts() for games in self.boards]
        if self.totals.positions >= self.config.replay.fill:
            self._owed += self.config.replay.reuse * (np.array(self._counts) - before)[:, 0]

    def learn(self, progress: float) -> dict[str, float]:
        """Gives the mean losses. `progress` is the share of the run's time that has passed."""
        calls, self._owed = np.divmod(self._owed, self._call_size)
        order = self._random.permutation(np.repeat(np.arange(len(calls)), calls.astype(int)))
        return self.trainer.train(map(self._sample, order), self._random, progress)

    def _sample(self, index: int) -> tuple[Game, Any]:
        games = self.boards[index]
        filled = min(self._counts[index].positions, games.capacity)
        return games.game, games.examples(self._random.integers(filled, size=self._call_size))

    def model(self) -> Model:
        provenance = dict(self._start.provenance)
        minutes, totals = (time.monotonic() - self._began) / 60, self.totals
        added = {"games": totals.games, "positions": totals.positions, "gpu_minutes": minutes}
        for name, amount in added.items():
            provenance[name] = round(provenance.get(name, 0) + amount, 1)
        return replace(self.trainer.model(), provenance=provenance)


def _check_playable(board: Game, config: LoopConfig) -> None:
    play = config.selfplay
    if type(board) is not Hex or board.width != board.height or board.width > LONGEST_SIDE:
        raise InputError(
            f"the kernels play Hex on square boards of up to {LONGEST_SIDE} a side,"
            f" not {board.name} {board.size_text}"
        )
    if play.root != "gumbel" or not 1 <= play.random_moves < board.width:
        raise InputError("the kernels need the Gumbel root, and from 1 random move to side less 1")
