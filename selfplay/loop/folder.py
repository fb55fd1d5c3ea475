"""A run's folder. Replacing `state.safetensors` commits a round; all else follows from it."""

import contextlib
import dataclasses
import itertools
import json
import math
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast, get_origin

import jax
import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.records import packed
from ...engine.support.files import PARTIAL_SUFFIX, append_whole, read_text, write_atomically
from ...engine.support.outputs import check_unused
from ...engine.support.tensors import TensorFormat, header_of
from ...models.catalogue import BEST_OF_RUN, SUFFIX
from ...models.optimiser import TrainState, widened_optimiser
from ...models.own.model import restored_model
from ...models.resnet.model import named_arrays
from ...models.training import Trainer, TrainingConfig
from .config import GateConfig, LoopConfig
from .ladder import Ladder, Tally, tallies_in

FORMAT = TensorFormat("run state", version=2)
GIT_IGNORE = """\
# A run goes on from config.toml, state.safetensors and best.safetensors alone.
/.lock
/checkpoints/
/gating/
/metrics.jsonl
/progress.png
/replay/
/tensorboard/
"""


@dataclass
class RunProgress:
    """All that a run remembers beside its arrays."""

    random_state: dict[str, Any]
    inherited: dict[str, Any]  # provenance of the weights that it started from
    from_weights: bool
    round: int = 0
    games: int = 0
    positions: int = 0
    seconds: float = 0.0
    core_seconds: float = 0.0
    best_round: int = 0
    best_elo: float = 0.0
    next_gate_round: int = 0
    share_done: float = 0.0  # of a time that was planned over several starts
    replay: list[str] = field(default_factory=list)
    metrics: dict[str, Any] = field(default_factory=dict)  # of the last round

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> "RunProgress":
        """0.15 had the time of the next gate, which becomes a round at the run's pace so far."""
        fields = dict(fields)
        due = fields.pop("next_gate_at", None)
        progress = cls(**fields)
        if due is not None and progress.seconds > 0:
            progress.next_gate_round = math.ceil(progress.round * due / progress.seconds)
        return progress

    def __post_init__(self) -> None:
        for item in dataclasses.fields(self):
            kind = int | float if item.type is float else get_origin(item.type) or item.type
            if not isinstance(getattr(self, item.name), cast(type, kind)):
                raise ValueError(f"its {item.name} is of the wrong type")
        np.random.default_rng().bit_generator.state = self.random_state  # raises if it is none


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.state = path / "state.safetensors"
        self.config = path / "config.toml"
        self.best = path / BEST_OF_RUN
        self.metrics = path / "metrics.jsonl"
        self.plot = path / "progress.png"
        self.replay = path / "replay"
        self.checkpoints = path / "checkpoints"
        self.gating = path / "gating"
        self.events = path / "tensorboard"

    def check_usable(self) -> None:
        """Refuse a run of another version, and results that a new run would overwrite."""
        if header := header_of(self.state):
            FORMAT.check(self.state, header)
        for path in (self.best, self.metrics):
            if path.exists() and not self.state.exists():
                raise InputError(
                    f"{self.path} has {path.name} but no {self.state.name}, so it is not a run"
                    " that can be continued; choose another folder"
                )
        if not self.state.exists():  # a start that was cut short leaves only its first checkpoint
            later = set(self.checkpoints.glob("round-*")) - {self.checkpoint(0)}
            check_unused(self.path, "a run", self.plot, self.replay, self.gating, *later)

    def create(self) -> None:
        for folder in (self.replay, self.checkpoints, self.gating):
            folder.mkdir(exist_ok=True)
        if not (ignore := self.path / ".gitignore").exists():
            write_atomically(ignore, GIT_IGNORE)

    def save_config(self, config: LoopConfig) -> None:
        if not self.config.exists():
            write_atomically(self.config, config.to_toml())
        elif LoopConfig().merged_with_file(self.config) != config:
            write_atomically(self.config, config.written_into(read_text(self.config)))

    def checkpoint(self, round_number: int) -> Path:
        return self.checkpoints / f"round-{round_number:06}{SUFFIX}"

    def gating_games(self, round_number: int, suffix: str) -> Path:
        return self.gating / f"round-{round_number:06}{suffix}"

    def replay_games(self, round_number: int, game: Game) -> Path:
        """A name that is still free: a round that was interrupted has left games under its own."""
        stem = f"round-{round_number:06}-{game.size_text}"
        tails = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        paths = (self.replay / f"{stem}{tail}{packed.SUFFIX}" for tail in tails)
        return next(path for path in paths if not path.exists())

    def uncommitted_replay(self, progress: RunProgress) -> list[Path]:
        """The games that were finished in a round that was not."""
        return [
            path
            for path, round_number in self._replay_files().items()
            if round_number > progress.round and path.name not in progress.replay
        ]

    def commit(self, progress: RunProgress, trainer: Trainer) -> None:
        state = jax.device_get(trainer.state)
        groups = {"params": state.params, "average": state.average}
        arrays = named_arrays(groups) | _optimiser_arrays(state.optimiser)
        arrays |= {"steps": state.steps, "gentle_steps": state.gentle_steps}
        model = trainer.model()
        header = {"game": model.game.name, **model.design()}
        header["progress"] = dataclasses.asdict(progress)
        FORMAT.write(self.state, header, arrays)

    def resume(self, game: Game, config: TrainingConfig) -> tuple[RunProgress, Trainer]:
        header, arrays = FORMAT.read(self.state)
        if header.get("game") != game.name:
            raise InputError(f"{self.path} is a run of {header.get('game')}, not of {game.name}")
        try:
            progress = RunProgress.stored(header["progress"])
            restored = partial(restored_model, game, header)
            model, average = (restored(_under(group, arrays)) for group in ("params/", "average/"))
            trainer = Trainer(model, config)
            blank = trainer.state.optimiser
            leaves = [arrays[name] for name in _optimiser_arrays(blank)]
            optimiser = jax.tree.unflatten(jax.tree.structure(blank), leaves)
            ones = jax.tree.map(np.ones_like, _under("params/", arrays))
            optimiser = widened_optimiser(optimiser, restored(ones).params)
            counts = (arrays["steps"], arrays.get("gentle_steps", 0))
            steps, gentle_steps = (np.int32(np.reshape(count, ())) for count in counts)
            trainer.restore(
                TrainState(model.params, average.params, optimiser, steps, gentle_steps)
            )
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise FORMAT.damaged(self.state, error) from error
        return progress, trainer

    def publish_best(self, progress: RunProgress) -> None:
        if (checkpoint := self.checkpoint(progress.best_round)).exists():
            write_atomically(self.best, checkpoint.read_bytes())

    def append_metrics(self, metrics: dict[str, Any]) -> None:
        append_whole(self.metrics, json.dumps(metrics) + "\n")

    def read_metrics(self) -> list[dict[str, Any]]:
        rows = []
        for line in self.metrics.read_bytes().splitlines() if self.metrics.exists() else ():
            # A line may have been cut short by a power failure.
            with contextlib.suppress(RecursionError, ValueError):
                if isinstance(row := json.loads(line), dict):
                    rows.append(row)
        return rows

    def tallies(self, rows: list[dict[str, Any]]) -> list[Tally]:
        """The matches in these metrics."""
        try:
            gate = LoopConfig().merged_with_file(self.config).gate
        except InputError:
            gate = GateConfig()
        return list(tallies_in(rows, gate.games))

    def ladder(self, rows: list[dict[str, Any]]) -> Ladder:
        last = rows[-1] if rows else {}
        return Ladder(self.tallies(rows), str(last.get("rated_board", last.get("board"))))

    def drop_old_replay(self, progress: RunProgress) -> None:
        for path, round_number in self._replay_files().items():
            if round_number <= progress.round and path.name not in progress.replay:
                path.unlink()

    def repair(self, progress: RunProgress) -> None:
        """Undo a round that was not committed, but for its games, and finish one that was."""
        for path in self.path.rglob(f".*{PARTIAL_SUFFIX}"):
            path.unlink()
        undone = progress.round + 1
        for path in (
            self.checkpoint(undone),
            *self.gating.glob(self.gating_games(undone, ".*").name),
        ):
            path.unlink(missing_ok=True)
        self.drop_old_replay(progress)
        self.publish_best(progress)
        rows = [row for row in self.read_metrics() if _is_before(row, progress.round)]
        rows += [progress.metrics] if progress.metrics else []
        write_atomically(self.metrics, "".join(json.dumps(row) + "\n" for row in rows))

    def _replay_files(self) -> dict[Path, int]:
        """With their rounds, oldest first."""
        paths = sorted(self.replay.glob(f"*{packed.SUFFIX}"))
        return {
            path: int(found[1]) for path in paths if (found := re.match(r"round-(\d+)-", path.name))
        }


def _is_before(row: dict[str, Any], round_number: int) -> bool:
    return isinstance(row.get("round"), int) and row["round"] < round_number


def _optimiser_arrays(optimiser: Any) -> dict[str, np.ndarray]:
    return {
        "optimiser/" + jax.tree_util.keystr(path, simple=True, separator="/"): array
        for path, array in jax.tree.leaves_with_path(optimiser)
    }


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
