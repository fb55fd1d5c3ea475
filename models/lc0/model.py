"""An lc0 network, as the catalogue knows it."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from ...engine.errors import InputError
from ...engine.games import Game
from ..backends.passes import NativePass, execution_for_file, pass_of
from ..backends.xla import Execution
from ..probes import probe_of, usual_board
from .chess_inputs import plays
from .evaluator import Lc0Evaluator, NativeLc0Evaluator, probe_inputs, win_rates

if TYPE_CHECKING:
    from .reader import Contents

# The first field of its message, or the version and a weight of the old text format.
START = re.compile(rb"\x0d\xc0\x01\x00\x00|[12]\n-?[0-9]+\.")


@dataclass(frozen=True, eq=False)
class Lc0Model:
    name: ClassVar[str] = "lc0"
    suffixes: ClassVar[tuple[str, ...]] = (".pb.gz",)

    game: Game
    contents: "Contents"

    @classmethod
    def recognises(cls, start: bytes) -> bool:
        return START.match(start) is not None

    @classmethod
    def load(cls, path: Path, game: Game) -> Self:
        from .reader import read_network  # no other start should wait for protobuf's import

        if not plays(game):
            raise InputError(f"{path}: lc0's networks play chess, not {game.name}")
        return cls(game, read_network(path))

    def evaluator(self, execution: Execution | None = None, probes: bool = False) -> Lc0Evaluator:
        _, design, network, params = self.contents
        probe = probe_of(self.game, partial(probe_inputs, design), win_rates) if probes else None
        execution = execution_for_file(execution, probes)
        forward = pass_of(network, params, execution, usual_board(self.game), probe)
        kind = NativeLc0Evaluator if isinstance(forward, NativePass) else Lc0Evaluator
        return kind(forward, design)

    def describe(self) -> str:
        shape, design, *_ = self.contents
        heads = [f"{design.policy} policy", "WDL" if design.has_draws else "one value"]
        heads += ["moves left"] * design.has_moves_left
        return f"{shape}; {', '.join(heads)}; lc0's input format {design.input_format}"
