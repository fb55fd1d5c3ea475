"""A training run: rounds of self-play, training and, now and then, a gating match."""

import math
import time
from collections.abc import Generator, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.records import packed
from ...engine.records.formats import write_records
from ...engine.records.record import GameRecord
from ...models.own.model import check_same_class, random_model
from ...models.resnet.architecture import Architecture
from ...models.resnet.model import Model
from ...models.training import Trainer
from ..learn.calibration import BINS, calibration_curve
from ..learn.examples import by_game
from ..learn.replay import ReplayWindow
from ..learn.reuse import Reuse
from ..play import occupancy
from ..play.recorder import FinishedGame
from .config import LoopConfig
from .folder import RunFolder, RunProgress
from .ladder import Ladder
from .metrics import game_metrics, memory_megabytes
from .pools import TASKS_PER_ROUND, WorkerPool
from .rehearsal import Rehearsal
from .schedule import Schedule
from .trial import Checkpoint, Trial
from .workers import Task, TaskResult

CALIBRATION_MEMORY = 0.98  # a round
# Matches are timed by the work done and never by the clock, so that runs repeat. A step is one
# simulation in a batch of games. By default a round, with its training, is worth about a thousand.
FIRST_RATING_STEPS = 2_000
# On a small board later gates may all be ties, so the first winner must already be good.
FIRST_GATE_STEPS = 40_000
UNGATED_CHECKPOINT_STEPS = 100_000


class Run:
    """Opens the run in a folder that the caller has locked, or begins one there."""

    def __init__(
        self,
        folder: RunFolder,
        config: LoopConfig,
        start: Model | None = None,
        network: Architecture | None = None,
    ) -> None:
        self.folder, self.config = folder, config
        folder.check_usable()
        if folder.state.exists():
            self.progress, self.trainer = folder.resume(config.board(), config.training)
            current = self.trainer.architecture
            check_same_class(current, network or current, str(folder.path))
            self.schedule = Schedule.of(config, current, self.progress.from_weights)
            self.trainer.network(config.board())  # raises if the weights do not suit it
            folder.save_config(config)
        else:
            self._begin(start, network)
        self.random = np.random.default_rng()
        self.random.bit_generator.state = self.progress.random_state
        folder.create()
        folder.repair(self.progress)
        mix = self.schedule.final_mix
        self.window = ReplayWindow({game: mix[game] * config.replay.window for game in mix})
        for name in self.progress.replay:
            if (path := folder.replay / name).exists():  # people delete them to save space
                self.window.add(name, packed.read(path), config.training)
        self._unsaved: dict[Game, list[GameRecord]] = {}
        self._reuse = Reuse(config.replay.reuse)
        for path in folder.uncommitted_replay(self.progress):
            self._admit(path.name, packed.read(path))
        self.best = self.trainer.model().load(folder.best, config.board())
        # The best that this start found is a floor, if the run began with something to lose.
        floor = Checkpoint(self.best, self.progress.best_round)
        self._floor = floor if self.progress.from_weights else None
        self._tallies = folder.tallies(folder.read_metrics())
        self._clocks, self._idle_seconds = _clocks(), 0.0
        self._calibration = np.zeros((BINS, 3))

    @property
    def shortfall(self) -> int:
        """Positions still to play before training. On a few, a good network would overfit."""
        return max(min(self.config.replay.fill, self._window_limit()) - self.window.size, 0)

    def rounds(
        self, pool: WorkerPool, deadline: float, count: float = math.inf, later_seconds: float = 0
    ) -> Generator[dict[str, Any]]:
        """Yields each round's metrics once it is safely on disk. The last round ends in a gate,
        unless later starts are to add some seconds.

        It stops after `count` rounds, or once `time.monotonic()` passes the deadline. An
        interrupt leaves the finished games on disk, where the next start finds them.
        """
        progress, rehearsal = self.progress, Rehearsal(self.config)
        started, done, is_last, before = time.monotonic(), 0, False, progress.share_done
        limit = max(deadline - started, 1e-9)
        try:
            while not is_last:
                player = self.best if self.config.gate.best_plays else self.trainer.model()
                results = pool.collect(lambda model=player: self._task(model), deadline)
                done += 1
                share = max((time.monotonic() - started) / limit, done / count)
                is_last = share >= 1
                ends = is_last and not later_seconds
                share = before + (1 - before) * share / (1 + later_seconds / limit)
                progress.share_done = min(share, 1.0) if later_seconds else 0.0
                metrics = self._finish_round(results, share, ends, self._is_rehearsed(rehearsal))
                # A gate that has run past the deadline serves as the last one.
                is_last |= "promoted" in metrics and time.monotonic() >= deadline
                yield metrics
        except (GeneratorExit, KeyboardInterrupt):
            self._save_games(pool.leftovers())
            raise
        finally:
            rehearsal.close()

    def _begin(self, start: Model | None, network: Architecture | None) -> None:
        config, folder = self.config, self.folder
        if start and network:
            check_same_class(start.architecture, network, "--model")
        self.schedule = Schedule.of(config, start and start.architecture, bool(start), network)
        architecture = self.schedule.step_at(0).architecture
        model = start or random_model(config.board(), architecture, config.seed)
        self.trainer = Trainer(model, config.training)
        self.trainer.network(config.board())  # raises if the weights do not suit it
        if start:
            self.trainer.warm_up_gently()
        self.progress = RunProgress(
            random_state=dict(np.random.default_rng(config.seed).bit_generator.state),
            inherited=model.provenance,
            from_weights=start is not None,
        )
        steps = FIRST_RATING_STEPS if self._rates_early else FIRST_GATE_STEPS
        self.progress.next_gate_round = self._rounds(steps)
        folder.create()
        folder.save_config(config)
        model.save(folder.checkpoint(0))
        folder.commit(self.progress, self.trainer)

    def _task(self, model: Model) -> Task:
        mix, seed = self.schedule.mix_at(self.progress.positions), int(self.random.integers(2**32))
        moves = self.config.replay.round_moves / TASKS_PER_ROUND
        return Task(mix, model, self.config.selfplay, moves, seed)

    def _is_rehearsed(self, rehearsal: Rehearsal) -> bool:
        schedule, positions = self.schedule, self.progress.positions
        gate, final = self.config.gate, self.config.board()
        gated = [schedule.step_at(positions).game, *[final] * gate.rating_matches] * gate.enabled
        gated += schedule.final_mix if self._floor else []
        return rehearsal.is_over(schedule.mix_at(positions), gated, self.trainer)

    def _finish_round(
        self, results: list[TaskResult], share_done: float, ends: bool, may_gate: bool
    ) -> dict[str, Any]:
        progress = self.progress
        board = self.schedule.step_at(progress.positions).game
        finished = [game for result in results for game in result.games]
        for name, records in self._save_games(finished).items():
            self._admit(name, records)
        progress.round += 1
        progress.core_seconds += sum(result.core_seconds for result in results)
        metrics = game_metrics(finished, board) | self._train(share_done)
        self._calibration = CALIBRATION_MEMORY * self._calibration + metrics["calibration"]

        self._read_clocks()
        if self.shortfall and self._floor:  # a match between equals is the longest of all
            progress.next_gate_round = max(progress.next_gate_round, 2 * progress.round)
        is_due = ends or (may_gate and progress.round >= progress.next_gate_round)
        if is_due and self.window.size and not self.shortfall:
            with occupancy.device.in_use():
                metrics |= self._gate(board, ends)
        work = {
            "evaluations": sum(result.evaluations for result in results),
            "moves": sum(result.moves for result in results),
        }
        boards = {"board": board.size_text, "rated_board": self.config.board().size_text}
        self._commit(boards | work | metrics)
        return progress.metrics

    def _save_games(self, finished: Iterable[FinishedGame]) -> dict[str, list[GameRecord]]:
        """Under the number of the round to come. Gives each new file's name and games."""
        for board, records in by_game(game.record for game in finished).items():
            self._unsaved.setdefault(board, []).extend(records)
        saved = {}
        for board, records in list(self._unsaved.items()):
            path = self.folder.replay_games(self.progress.round + 1, board)
            packed.write(path, records)
            saved[path.name] = self._unsaved.pop(board)
        return saved

    def _admit(self, name: str, records: list[GameRecord]) -> None:
        positions = self.window.add(name, records, self.config.training)
        self.progress.games += len(records)
        self.progress.positions += positions
        self._reuse.earn(positions)

    def _window_limit(self) -> int:
        # Early games are soon out of date, so the window never reaches back more than half way
        # through the network's life, which includes the runs that it came from.
        return min(self.config.replay.window, int(self._provenance()["positions"]) // 2)

    def _train(self, share_done: float) -> dict[str, float]:
        wanted = self.schedule.step_at(self.progress.positions).architecture
        if not self.trainer.architecture.contains(wanted):
            larger = self.trainer.model().grown(wanted, self.config.seed)
            self.trainer = Trainer(larger, self.config.training)
            if self.progress.from_weights:
                self.trainer.warm_up_gently()
        self.window.trim(self._window_limit())
        if self.shortfall:
            self._reuse.forgo()
            self.trainer.warm_up_gently()
            return {}
        trainer, updates = self.trainer, self._reuse.take_updates(self.trainer)
        sample = self.window.sample(
            updates, trainer.batch_size, self.random, trainer.steps_per_call
        )
        with occupancy.device.in_use():
            return trainer.train(sample, self.random, share_done)

    def _gate(self, board: Game, ends: bool) -> dict[str, Any]:
        """Saves a checkpoint and rates it. Unless the run is too young, it may become the best."""
        progress, config = self.progress, self.config.gate
        candidate = replace(self.trainer.model(), provenance=self._provenance())
        if self.config.training.discount < 1 or board.territory:
            # Its values were taught to reward speed or margin too, so they are no win rates.
            candidate = replace(candidate, calibration=calibration_curve(self._calibration))
        candidate.save(self.folder.checkpoint(progress.round))
        # With a generator of their own, matches change nothing in what is learned.
        random = np.random.default_rng([self.config.seed, progress.round])
        trial = Trial(Checkpoint(candidate, progress.round), self.config.board(), config, random)
        best, first_gate = (
            Checkpoint(self.best, progress.best_round),
            self._rounds(FIRST_GATE_STEPS),
        )
        metrics: dict[str, Any] = {}
        if ends or progress.round >= first_gate or not self._rates_early:
            metrics = trial.contend(board, best, self._floor, self.schedule.final_mix)
        if config.enabled:
            trial.be_rated(self._tallies, best, self._checkpoint)
        if trial.records:
            path = self.folder.gating_games(progress.round, board.record_suffix)
            write_records(path, trial.records)
        pause = self._rounds(trial.steps / config.time_share)
        if not self._floor:  # a young run learns fast
            pause = min(pause, progress.round)
        least = 1 if config.enabled else self._rounds(UNGATED_CHECKPOINT_STEPS)
        progress.next_gate_round = progress.round + max(pause, least)
        if metrics.get("promoted"):
            self.best, progress.best_round = candidate, progress.round
        self._tallies += trial.tallies
        ladder = Ladder(self._tallies, self.config.board().size_text)
        progress.best_elo = ladder.elo(progress.best_round)
        if progress.round in ladder.rounds:
            metrics["candidate_elo"] = ladder.elo(progress.round)
        return metrics | {"matches": [tally._asdict() for tally in trial.tallies]}

    @property
    def _rates_early(self) -> bool:
        """Before the first gate, so that the curve does not begin with one clean sweep."""
        gate = self.config.gate
        return gate.enabled and gate.rating_matches > 0 and not self.progress.from_weights

    def _rounds(self, steps: float) -> int:
        """That take about as long as so many steps. Training is about half of a round."""
        config = self.config
        return math.ceil(steps / (2 * config.replay.round_moves * config.selfplay.simulations))

    def _checkpoint(self, number: int) -> Model | None:
        try:
            return self.best.load(self.folder.checkpoint(number), self.config.board())
        except InputError:  # people delete them to save space
            return None

    def _commit(self, metrics: dict[str, Any]) -> None:
        progress = self.progress
        self._read_clocks()
        progress.random_state = dict(self.random.bit_generator.state)
        progress.replay = [part.name for part in self.window.parts]
        progress.metrics = {
            "round": progress.round,
            "seconds": round(progress.seconds, 2),
            "core_seconds": round(progress.core_seconds, 2),
            "idle_seconds": round(self._idle_seconds, 2),
            "games": progress.games,
            "positions": progress.positions,
            "best_round": progress.best_round,
            "best_elo": progress.best_elo,
            "memory_mb": memory_megabytes(),
            **metrics,
        }
        self._idle_seconds = 0.0
        self.folder.commit(progress, self.trainer)
        if progress.best_round == progress.round:
            self.folder.publish_best(progress)
        self.folder.append_metrics(progress.metrics)
        self.folder.drop_old_replay(progress)

    def _read_clocks(self) -> None:
        before, self._clocks = self._clocks, _clocks()
        self.progress.seconds += self._clocks[0] - before[0]
        self.progress.core_seconds += self._clocks[1] - before[1]
        self._idle_seconds += self._clocks[2] - before[2]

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


def _clocks() -> tuple[float, float, float]:
    return time.monotonic(), time.process_time(), occupancy.device.idle_seconds()
