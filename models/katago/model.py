"""A KataGo or KataHex network, as the catalogue knows it."""

import logging
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

from ...engine.errors import InputError
from ...engine.games import Game
from ..backends.deferred import Deferred
from ..backends.passes import NATIVE, NativePass, execution_for_file, pass_of
from ..backends.xla import Execution
from ..probes import probe_of, usual_board
from .evaluator import KataEvaluator, NativeKataEvaluator, probe_inputs, usual_profile, win_rates
from .games import GAMES, inputs_for
from .reader import Contents, read_network

log = logging.getLogger(__name__)

# A title, the model version, and the numbers of input planes and of global inputs.
START = re.compile(rb"\s*[!-~]+(\s+[0-9]+){3}\s")


@dataclass(frozen=True, eq=False)
class KataModel:
    """The file has no field for its game. Unless its name tells, that is the caller's word."""

    name: ClassVar[str] = "katago"
    suffixes: ClassVar[tuple[str, ...]] = (".bin.gz", ".txt.gz", ".bin", ".txt")

    game: Game  # of any size
    contents: Contents

    @classmethod
    def recognises(cls, start: bytes) -> bool:
        return START.match(start) is not None

    @classmethod
    def load(cls, path: Path, game: Game) -> Self:
        try:
            inputs_for(game)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        title = (contents := read_network(path)).title
        named = next((each.game for each in GAMES if each.titles.match(title.lower())), None)
        if named is None:
            log.info(f"taking {path.name} for a network of {game.name}; --game says otherwise")
        elif not isinstance(game, named):
            raise InputError(f"{path} is a network of {named.name} ({title}), not of {game.name}")
        return cls(game, contents)

    def evaluator(self, execution: Execution | None = None, probes: bool = False) -> KataEvaluator:
        _, design, network, params = self.contents
        inputs = partial(probe_inputs, design)
        probe = probe_of(self.game, inputs, win_rates) if probes else None
        board = usual_board(self.game)
        forward = pass_of(network, params, execution_for_file(execution, probes), board, probe)
        if not isinstance(forward, NativePass):
            return KataEvaluator(forward, None, design, usual_profile(design))
        exact = Deferred.of(network, params, board) if forward.execution == NATIVE else None
        return NativeKataEvaluator(forward, exact, design, usual_profile(design))

    def describe(self) -> str:
        title, design, *_ = self.contents
        shape = f"{design.blocks} blocks of {design.channels} channels"
        shape += ", imitating people" * design.imitates
        return f"{shape}; {title}, KataGo's model version {design.version}"
