"""Compiles a run's training and matches for each board, while an accelerator is still playing."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from ...engine.games import BLACK, Game
from ...engine.position import Move, Position
from ...engine.records.record import GameRecord
from ...engine.support import batches
from ...engine.support.devices import SHARED, local_mesh, on_cpu, place
from ...models.training import Trainer
from ..learn.examples import examples_of
from ..play.background import Background
from .config import GateConfig, LoopConfig
from .gate import rehearse_match


class Rehearsal:
    def __init__(self, config: LoopConfig) -> None:
        self._config, self._background = config, Background()

    def is_over(self, trained: Iterable[Game], gated: Iterable[Game], trainer: Trainer) -> bool:
        """Begins what is still to do for these boards. A CPU has no core to spare for it."""
        if on_cpu():
            return True
        job, shape, gate = self._background.job, trainer.architecture, self._config.gate
        jobs = [job(("training", g, shape), partial(_training, g, trainer)) for g in trained]
        jobs += [job(("match", g, shape), partial(_match, g, trainer, gate)) for g in gated]
        done = [each.result() for each in jobs if each.done()]  # raises any error
        return len(done) == len(jobs)

    def close(self) -> None:
        self._background.close()


def _training(game: Game, trainer: Trainer) -> None:
    record = GameRecord(game, (Move(BLACK, Position.start(game).legal_actions[0]),), 0.0)
    rows = np.zeros(trainer.batch_size * trainer.steps_per_call, int)
    examples = batches.take(examples_of([record], trainer.config), rows)
    trainer.prepare(game, place(examples, local_mesh(), SHARED))


def _match(game: Game, trainer: Trainer, config: GateConfig) -> None:
    rehearse_match(game, trainer.model(), config)
