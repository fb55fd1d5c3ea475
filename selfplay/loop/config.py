"""The settings of a run, and their TOML form."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomlkit

from ...engine.errors import InputError
from ...engine.games import Game, make_game
from ...engine.support.declarations import Declared, setting, unknown_name
from ...engine.support.devices import on_cpu
from ...engine.support.files import read_text
from ...engine.support.memory import device_bytes
from ...models.training import TrainingConfig
from ..play.recorder import move_bytes
from ..play.stream import SelfPlayConfig


@dataclass(frozen=True)
class NetworkShape(Declared):
    blocks: int = setting(0, "Residual blocks. 0 keeps what there is, at first 6.", high=64)
    channels: int = setting(0, "Channels. 0 keeps what there is, at first 32.", high=1024)


@dataclass(frozen=True)
class Stage(NetworkShape):
    boardsize: str = setting("", "The board of this stage.")
    game: str = setting("", "A variant that the same network plays, such as renju for gomoku.")
    positions: int = setting(0, "Positions to play before the next stage begins.")
    weight: float = setting(
        1.0, "Once it is over, its part of `replay.earlier_sizes_share`, against others'.", high=1e6
    )


@dataclass(frozen=True)
class ReplayConfig(Declared):
    window: int = setting(150_000, "The newest positions, from which batches are drawn.", 1)
    fill: int = setting(
        150_000, "A trained network learns nothing until its window holds this many, or is full."
    )
    reuse: float = setting(3.0, "Times that a position is trained on, on average.", 0.01, 1000)
    round_moves: int = setting(
        32, "Moves that each worker makes in a batch of games between two trainings.", 1, 100_000
    )
    earlier_sizes_share: float = setting(
        0.1, "Share of the positions that are played on the boards of earlier stages.", high=1
    )


@dataclass(frozen=True)
class GateConfig(Declared):
    enabled: bool = setting(
        True, "If off, a candidate need not beat the best. It must still beat a run's `--model`."
    )
    threshold: float = setting(0.55, "The score that makes a candidate the best.", high=1)
    games: int = setting(60, "Games in a gating match.", 2, 100_000)
    simulations: int = setting(8, "Simulations a move in those games.", 1, 100_000)
    rating_matches: int = setting(
        1,
        "A candidate's matches for the Elo curve, against older ones. Twice that if promoted.",
        high=20,
    )
    time_share: float = setting(
        0.04, "Matches get about this share of the work, and one more gate at the end.", 0.001, 1
    )
    best_plays: bool = setting(
        False, "Self-play uses the best network, and not the newest averaged weights."
    )


# At the rate that suits random weights, a trained network loses strength.
CARRYING_ON = {"training": {"learning_rate": 0.0007}}
# The recipe that finished the shipped Hex network.
ON_AN_ACCELERATOR: dict[str, Any] = {
    "stage_length": 320,  # as many updates as on a CPU
    "selfplay": {
        "simulations": 64,
        "candidates": 12,
        "random_moves": 4,
        "even_share": 0.75,
        "value_scale": 0.3,
        "prior_temperature": 1.6,
        "resign_threshold": 0.92,
        "played_out_share": 0.08,
    },
    "replay": {"window": 3_000_000, "fill": 500_000, "reuse": 4.5, "round_moves": 2},
    "training": {
        "batch_size": 2048,
        "learning_rate": 0.002,
        "adam_rate_factor": 1.5,
        "cool_down": 0.8,
        "return_lambda": 0.8,
        "weight_averaging": 0.996,
        "weight_decay": 0.04,
        "sparsity": 0.15,
    },
    "gate": {"games": 256},  # they are played side by side
}
WINDOW_MEMORY_SHARE = 0.1  # of a device, for the targets of the default window
SECTIONS = ("network", "selfplay", "replay", "training", "gate")


@dataclass(frozen=True)
class LoopConfig(Declared):
    game: str = setting("hex", "The game to learn.")
    boardsize: str = setting("", "The board to end on, like 11 or 7x5. Empty: the game's default.")
    seed: int = setting(0, "Seed of the first weights and of all random choices.", high=2**32 - 1)
    stage_length: int = setting(
        20, "With no `stages`: positions on each smaller board, for each pair of its cells."
    )
    network: NetworkShape = field(default_factory=NetworkShape)
    selfplay: SelfPlayConfig = field(default_factory=SelfPlayConfig)
    replay: ReplayConfig = field(default_factory=ReplayConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    gate: GateConfig = field(default_factory=GateConfig)
    stages: tuple[Stage, ...] | None = None  # those before the last; None: the game's own choice

    def board(self, size: str = "", variant: str = "") -> Game:
        board = make_game(variant or self.game, size or self.boardsize or None)
        if variant and board.family != make_game(self.game).family:
            raise InputError(f"a stage of {variant} cannot be part of a run of {self.game}")
        return board

    def merged(self, table: Mapping[str, Any]) -> "LoopConfig":
        """A copy with the values of a parsed TOML file."""
        config = self
        for name, value in table.items():
            if name in SECTIONS:
                config = replace(config, **{name: _section(getattr(self, name), name, value)})
            elif name == "stages":
                if not isinstance(value, list):
                    raise InputError("write each stage under its own [[stages]] heading")
                config = replace(config, stages=tuple(_section(Stage(), name, v) for v in value))
            elif name in self.declarations():
                config = config.updated({name: value})
            else:
                raise unknown_name("setting", name, [*self.declarations(), *SECTIONS, "stages"])
        return config

    def merged_with_file(self, path: Path) -> "LoopConfig":
        text = read_text(path)
        try:
            return self.merged(tomllib.loads(text))
        except (RecursionError, ValueError) as error:
            raise InputError(f"{path}: {error}") from error

    def to_toml(self) -> str:
        """Every setting, under a comment with its help."""
        document = _described(self, tomlkit.document())
        document.update({name: _described(getattr(self, name)) for name in SECTIONS})
        if self.stages is not None:
            document["stages"] = [_described(stage) for stage in self.stages]
        return tomlkit.dumps(document)

    def written_into(self, text: str) -> str:
        """A file's text with the values that differ changed, and its comments and order kept."""
        document, before = tomlkit.parse(text), LoopConfig().merged(tomllib.loads(text))
        document.update(_changes(before, self))
        for name in SECTIONS:
            if changes := _changes(getattr(before, name), getattr(self, name)):
                document.setdefault(name, {}).update(changes)
        if self.stages is None:
            document.pop("stages", None)
        elif self.stages and before.stages:
            tables: Any = document["stages"]
            for table, old, new in zip(tables, before.stages, self.stages, strict=False):
                table.update(_changes(old, new))
            tables.extend(stage.values() for stage in self.stages[len(tables) :])
            while len(tables) > len(self.stages):
                tables.pop()
        elif self.stages != before.stages:
            document["stages"] = [_described(stage) for stage in self.stages]
        return tomlkit.dumps(document)


def default_config(board: Game, from_weights: bool, own_network: bool = False) -> LoopConfig:
    """What a new run on this device begins with."""
    if on_cpu():
        return LoopConfig().merged(CARRYING_ON if from_weights else {})
    config = LoopConfig().merged(ON_AN_ACCELERATOR)
    config = config.merged({"training": {"sparsity": 0}} if own_network else {})
    fitting = int(WINDOW_MEMORY_SHARE * device_bytes() / move_bytes(board))
    return config.merged({"replay": {"window": min(config.replay.window, fitting)}})


def _section(current: Any, name: str, table: Any) -> Any:
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table, under the heading [{name}]")
    try:
        return current.updated(table)
    except InputError as error:
        raise InputError(f"in [{name}]: {error}") from error


def _changes(before: Declared, after: Declared) -> dict[str, Any]:
    return {name: value for name, value in after.values().items() if value != getattr(before, name)}


def _described(section: Declared, table: Any = None) -> Any:
    table = tomlkit.table() if table is None else table
    for name, declaration in section.declarations().items():
        table.add(tomlkit.comment(declaration.help)).add(name, getattr(section, name))
    return table
