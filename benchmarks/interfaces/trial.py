"""What the parts share."""

import statistics
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from plyzero.engine.position import Position
from plyzero.models.catalogue import load_evaluator
from plyzero.selfplay.bench.speed import rates

from ..shared import bare, peers
from ..shared.engines import Timing
from ..shared.timing import on_cpu_time

BARE_SECONDS = 0.3

Case = TypeVar("Case")


class Row(NamedTuple):
    interface: str
    given: str
    timing: Timing
    rivals: dict[str, float]  # CPU seconds


Rows = Iterator[Row]


@dataclass(frozen=True)
class Trial:
    is_small: bool
    turns: int
    paths: Mapping[str, Any]  # of the peers, by their options

    def cases(self, small: Case, *large: Case) -> list[Case]:
        return [small] if self.is_small else [small, *large]

    def has(self, rows: str, *names: str) -> bool:
        return peers.at_hand(rows, **{name: self.paths[name] for name in names})


def median_of(timings: Iterable[Timing]) -> Timing:
    return Timing(*map(statistics.median_low, zip(*timings, strict=True)))


def bare_network(line: list[Position], count: int, model: str | None = None) -> dict[str, float]:
    """For that many positions like these."""
    work = bare.evaluations(load_evaluator(model, line[0].game, "cpu"), line)
    with on_cpu_time():
        return {"The bare network": count / rates({"": work}, BARE_SECONDS, turns=3)[""]}
