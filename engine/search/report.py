"""What a search found, on the host."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..position import Position
from .tree import WIN_SCORE


class Candidate(NamedTuple):
    action: int
    prior: float
    visits: int
    value: float  # for the side to move; exact if proven, 0 if unvisited
    share: float  # the chance of being sampled
    is_proven: bool
    line: tuple[int, ...]  # the best line, starting with this move


@dataclass(frozen=True)
class Report:
    position: Position
    candidates: tuple[Candidate, ...]  # best first
    value: float  # for the side to move
    proof: float  # as in the tree, for the side to move
    simulations: int
    inherited: int  # simulations kept from earlier searches
    seconds: float

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def rate(self) -> float:
        return (self.simulations - self.inherited) / max(self.seconds, 1e-9)

    def line_text(self, line: tuple[int, ...]) -> list[str]:
        position, words = self.position, []
        for action in line:
            words.append(position.format(action))
            position = position.play(action)
        return words

    def summary(self) -> str:
        verdict = f"win rate {(self.value + 1) / 2:.1%}"
        if abs(self.proof) > 0:
            moves = int(WIN_SCORE - abs(self.proof))
            verdict += f" (proven {'win' if self.proof > 0 else 'loss'} in {moves})"
        elif not np.isnan(self.proof):
            verdict += " (proven draw)"
        return (
            f"{self.simulations} simulations ({self.inherited} kept) in {self.seconds:.2f} s,"
            f" {self.rate:.0f}/s, {verdict}, best line {' '.join(self.line_text(self.best.line))}"
        )
