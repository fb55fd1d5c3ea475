"""Searches many positions in one call."""

from collections.abc import Iterable
from functools import partial

from ..position import Position
from ..search.batching import side_by_side
from ..search.evaluators import Evaluator
from ..search.report import Report
from ..search.searcher import Searcher
from ..settings import Settings


def analyse_positions(
    positions: Iterable[Position], evaluator: Evaluator, settings: Settings
) -> list[Report]:
    """A report for each. On an accelerator they share the network's batches; on a CPU each
    inherits the tree of the one before, if it follows from it."""
    idle: list[Searcher] = []

    def search(position: Position) -> Report:
        try:
            searcher = idle.pop()
        except IndexError:
            searcher = Searcher()
        report = searcher.search(position, evaluator, settings)
        idle.append(searcher)
        return report

    return list(side_by_side(evaluator, (partial(search, position) for position in positions)))
