"""A training run: rounds of self-play, training and, now and then, a gating match."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...engine.games import Game
from ...engine.records import packed
from ...engine.records.formats import write_records
from ...models.resnet.model import Model
from ...models.training import Trainer
from ..replay import ReplayWindow, by_game
from .config import LoopConfig
from .folder import Progress, RunFolder
from .gate import gating_match
from .metrics import game_metrics, memory_megabytes
from .pools import TASKS_PER_ROUND, Pool
from .schedule import Schedule
from .workers import Harvest, Task

# On a small board later gates may all be ties, so the first winner must already be good.
FIRST_GATE_SECONDS = 120
UNGATED_CHECKPOINT_SECONDS = 300


class Run:
    """Opens the run in a folder that the caller has locked, or begins one there."""

    def __init__(self, folder: RunFolder, config: LoopConfig, start: Model | None = None) -> None:
        self.folder, self.config = folder, config
        self.window = ReplayWindow()
        folder.check_usable()
        if folder.state.exists():
            self.progress, self.trainer = folder.resume(config.board(), config.training)
            self.schedule = Schedule.of(
                config, self.trainer.architecture, self.progress.from_weights
            )
            folder.save_config(config)
        else:
            self._begin(start)
        self.random = np.random.default_rng()
        self.random.bit_generator.state = self.progress.random_state
        folder.create()
        folder.repair(self.progress)
        for name in self.progress.replay:
            if (path := folder.replay / name).exists():  # people delete them to save space
                self.window.add(name, packed.read(path), config.training)
        self.best = Model.load(folder.best, config.board())
        self._clocks = (time.monotonic(), time.process_time())

    def rounds(
        self, pool: Pool, deadline: float, count: float = math.inf
    ) -> Iterator[dict[str, Any]]:
        """Yields each round's metrics once it is safely on disk. The last round ends in a gate.

        It stops after `count` rounds, or once `time.monotonic()` passes the deadline.
        """
        started, done, is_last = time.monotonic(), 0, False
        while not is_last:
            player = self.best if self.config.gate.best_plays else self.trainer.model()
            harvests = pool.collect(lambda model=player: self._task(model), deadline)
            done += 1
            time_share = (time.monotonic() - started) / max(deadline - started, 1e-9)
            share_done = max(time_share, done / count)
            is_last = share_done >= 1
            yield self._finish_round(harvests, share_done, is_last)

    def _begin(self, start: Model | None) -> None:
        config, folder = self.config, self.folder
        self.schedule = Schedule.of(config, start and start.architecture, start is not None)
        architecture = self.schedule.step_at(0).architecture
        model = start or Model.random(config.board(), architecture, config.seed)
        self.trainer = Trainer(model, config.training)
        self.progress = Progress(
            random_state=dict(np.random.default_rng(config.seed).bit_generator.state),
            inherited=model.provenance,
            from_weights=start is not None,
            next_gate_at=FIRST_GATE_SECONDS,
        )
        folder.create()
        folder.save_config(config)
        model.save(folder.checkpoint(0))
        folder.commit(self.progress, self.trainer)

    def _task(self, model: Model) -> Task:
        board = self.schedule.draw_board(self.progress.positions, self.random)
        moves = math.ceil(self.config.replay.round_moves / TASKS_PER_ROUND)
        return Task(board, model, self.config.selfplay, moves, int(self.random.integers(2**32)))

    def _finish_round(
        self, harvests: list[Harvest], share_done: float, is_last: bool
    ) -> dict[str, Any]:
        progress = self.progress
        board = self.schedule.step_at(progress.positions).game
        finished = [game for harvest in harvests for game in harvest.games]
        progress.round += 1
        progress.games += len(finished)
        progress.core_seconds += sum(harvest.core_seconds for harvest in harvests)

        fresh = 0
        for game, records in by_game(game.record for game in finished).items():
            path = self.folder.replay_games(progress.round, game)
            packed.write(path, records)
            fresh += self.window.add(path.name, records, self.config.training)
        progress.positions += fresh
        metrics = game_metrics(finished, board) | self._train(fresh, share_done)

        self._read_clocks()
        is_due = is_last or progress.seconds >= progress.next_gate_at
        if is_due and self.window.size:
            metrics |= self._gate(board)
        self._commit(
            {"board": board.size_text, "evaluations": sum(h.evaluations for h in harvests)}
            | metrics
        )
        return progress.metrics

    def _train(self, fresh: int, share_done: float) -> dict[str, float]:
        wanted = self.schedule.step_at(self.progress.positions).architecture
        if not self.trainer.architecture.contains(wanted):
            larger = self.trainer.model().grown(wanted, self.config.seed)
            self.trainer = Trainer(larger, self.config.training)
        # Early games are soon out of date, so the window never reaches back more than half way
        # through the network's life, which includes the runs that it came from.
        lifetime_positions = self._provenance()["positions"]
        self.window.trim(min(self.config.replay.window, lifetime_positions // 2))
        batch_size = self.trainer.batch_size
        steps = math.ceil(fresh * self.config.replay.reuse / batch_size)
        sample = self.window.sample(steps, batch_size, self.random)
        return self.trainer.train(sample, self.random, share_done)

    def _gate(self, board: Game) -> dict[str, Any]:
        progress, config = self.progress, self.config.gate
        candidate = replace(self.trainer.model(), provenance=self._provenance())
        candidate.save(self.folder.checkpoint(progress.round))
        metrics: dict[str, Any] = {"promoted": True}
        pause = UNGATED_CHECKPOINT_SECONDS
        if config.enabled:
            started = time.monotonic()
            models = {
                f"round {progress.round}": candidate,
                f"round {progress.best_round}": self.best,
            }
            results, records = gating_match(board, models, config, int(self.random.integers(2**32)))
            write_records(self.folder.gating_games(progress.round, board.record_suffix), records)
            metrics = {
                "gate_score": results.score,
                "candidate_elo": progress.best_elo + results.elo,
                "promoted": results.score >= config.threshold,
            }
            # The first matches are mostly compilation; a young run must not wait on that account.
            pause = min((time.monotonic() - started) / config.time_share, progress.seconds)
        progress.next_gate_at = progress.seconds + pause
        if metrics["promoted"]:
            self.best, progress.best_round = candidate, progress.round
            progress.best_elo = metrics.get("candidate_elo", progress.best_elo)
        return metrics

    def _commit(self, metrics: dict[str, Any]) -> None:
        progress = self.progress
        self._read_clocks()
        progress.random_state = dict(self.random.bit_generator.state)
        progress.replay = [part.name for part in self.window.parts]
        progress.metrics = {
            "round": progress.round,
            "seconds": round(progress.seconds, 2),
            "core_seconds": round(progress.core_seconds, 2),
            "games": progress.games,
            "positions": progress.positions,
            "best_round": progress.best_round,
            "best_elo": progress.best_elo,
            "memory_mb": memory_megabytes(),
            **metrics,
        }
        self.folder.commit(progress, self.trainer)
        if progress.best_round == progress.round:
            self.folder.publish_best(progress)
        self.folder.append_metrics(progress.metrics)
        self.folder.drop_old_replay(progress)

    def _read_clocks(self) -> None:
        before, self._clocks = self._clocks, (time.monotonic(), time.process_time())
        self.progress.seconds += self._clocks[0] - before[0]
        self.progress.core_seconds += self._clocks[1] - before[1]

    def _provenance(self) -> dict[str, Any]:
        progress = self.progress
        totals = {
            "games": progress.games,
            "positions": progress.positions,
            "core_hours": progress.core_seconds / 3600,
        }
        for name, amount in totals.items():
            before = progress.inherited.get(name)
            totals[name] = round(amount + (before if isinstance(before, int | float) else 0), 3)
        board = self.schedule.step_at(progress.positions).game
        return {"method": "self-play", "board": board.size_text, **totals}
