"""pgx's Hex, in which the swap is an action like any other."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..hex.rules import Hex
from ..interface import Cell, Encoding, State
from .stones import OWN_PLANES, with_chains_renamed
from .twins import Twinned

SWAP = "mirror"  # front ends take "swap" for the opening rule, which is no move


@dataclass(frozen=True)
class PgxHex(Twinned):
    name = "pgx:hex"
    twin = Hex(11, 11)
    rules_text, board_style = twin.rules_text, twin.board_style
    encoding = Encoding(4 + OWN_PLANES, extra_actions=1, grid="hexagonal")
    default_size, size_range, move_limit = "11x11", (11, 11), 11**2 + 1

    @property
    def pass_action(self) -> None:
        return None

    def cell_symmetries(self) -> np.ndarray:
        return self.twin.symmetries()

    def parse_move(self, state: State, text: str) -> int:
        return self.cells if text.lower() == SWAP else super().parse_move(state, text)

    def format_move(self, state: State, action: int) -> str:
        return SWAP if action == self.cells else super().format_move(state, action)

    def cell_of(self, state: State, action: int) -> Cell | None:
        return None if action == self.cells else super().cell_of(state, action)

    def _turned(self, inner: Any, order: Array, places: Array) -> Any:
        return inner._replace(board=with_chains_renamed(jnp.asarray(inner.board)[order], places))

    def _twin_state(self, state: State) -> State:
        return SimpleNamespace(labels=self.stones(state))
