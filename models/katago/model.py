"""A KataGo or KataHex network, as the catalogue knows it."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import jax

from ...engine.compiler.compiling import uses_native_code
from ...engine.errors import InputError
from ...engine.games import Game, Go, Hex
from ...engine.support.devices import on_cpu
from .evaluator import KataEvaluator, NativeKataEvaluator
from .layers import Residual
from .native_pass import covers, pack
from .reader import Contents, read_network

log = logging.getLogger(__name__)

# By the name in a file's header, which begins with that of its training run.
TITLES = {Go.name: re.compile(r"(g1\d\de?|kata1|kata9x9)\b"), Hex.name: re.compile(r"(kata)?hex")}


@dataclass(frozen=True, eq=False)
class KataModel:
    """The file has no field for its game. Unless its name tells, that is the caller's word."""

    name: ClassVar[str] = "katago"
    suffixes: ClassVar[tuple[str, ...]] = (".gz", ".bin", ".txt")

    contents: Contents

    @classmethod
    def load(cls, path: Path, game: Game) -> Self:
        if not isinstance(game, Go | Hex):
            raise InputError(f"{path}: KataGo's networks play go or hex, not {game.name}")
        title = (contents := read_network(path)).title
        named = next((name for name, run in TITLES.items() if run.match(title.lower())), None)
        if named is None:
            log.info(f"taking {path.name} for a network of {game.name}; --game says otherwise")
        elif not isinstance(game, Go if named == Go.name else Hex):
            raise InputError(f"{path} is a network of {named} ({title}), not of {game.name}")
        return cls(contents)

    def evaluator(self) -> KataEvaluator:
        _, design, trunk, heads = self.contents
        if uses_native_code() and covers(design.trunk):
            packed = jax.device_put(pack(design.trunk, trunk), may_alias=True)
            return NativeKataEvaluator(packed, jax.device_put(heads), design)
        precision = "float32" if on_cpu() else "float16"
        return KataEvaluator(jax.device_put(trunk), jax.device_put(heads), design, precision)

    def describe(self) -> str:
        title, design, *_ = self.contents
        blocks = sum(isinstance(layer, Residual) for layer in design.trunk.layers)
        shape = f"{blocks} blocks of {design.trunk.stem.outputs} channels"
        return f"{shape}; {title}, KataGo's model version {design.version}"
