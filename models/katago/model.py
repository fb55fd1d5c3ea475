"""A KataGo or KataHex network, as the catalogue knows it."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import jax

from ...engine.errors import InputError
from ...engine.games import Game, Go, Hex
from ...engine.support.compiling import uses_native_code
from ...engine.support.devices import on_cpu
from .evaluator import KataEvaluator, NativeKataEvaluator
from .layers import Residual
from .native_pass import covers, pack
from .reader import Contents, read_network


@dataclass(frozen=True, eq=False)
class KataModel:
    """The file does not say which game it is for: that is the caller's word."""

    name: ClassVar[str] = "katago"
    suffixes: ClassVar[tuple[str, ...]] = (".gz", ".bin", ".txt")

    contents: Contents

    @classmethod
    def load(cls, path: Path, game: Game) -> Self:
        if not isinstance(game, Go | Hex):
            raise InputError(f"{path}: KataGo's networks play go or hex, not {game.name}")
        return cls(read_network(path))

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
