"""A review's figures as lines for a terminal."""

from collections.abc import Iterator
from typing import Any

from .review_reports import EVEN_OPENING, lead_text


def tables_of(figures: dict[str, Any], top: int) -> Iterator[str]:
    """The worst moves, and each player's mean loss."""
    leads, mistakes = figures["black_leads"], figures["mistakes"] + figures["inaccuracies"]
    headings = "points  lead after" if leads else "win rate  "
    yield f"move  player  played  {headings}  better" if mistakes else "No mistakes."
    for mistake in mistakes[:top]:
        harm = f"{mistake['before']:4.0%} >{mistake['after']:4.0%}"
        if leads:
            harm = f"{mistake['points']:6.1f}  {lead_text(leads[mistake['number']]):10}"
        better = " ".join(mistake["better"]) or EVEN_OPENING
        yield f"{mistake['number']:4}  {mistake['colour']:6}  {mistake['move']:6}  {harm}  {better}"
    if (more := len(figures["mistakes"]) - top) > 0:
        yield f"and {more} more"
    if any(losses["all"] is not None for losses in figures["mean_losses"].values()):
        yield ""
        yield from _mean_losses(figures["mean_losses"], bool(leads))


def _mean_losses(losses: dict[str, dict[str, float | None]], in_points: bool) -> Iterator[str]:
    title, form = ("points lost a move", ".1f") if in_points else ("win rate lost a move", ".1%")
    yield title + "".join(f"{phase:>9}" for phase in next(iter(losses.values())))
    for side, by_phase in losses.items():
        cells = ("-" if loss is None else format(loss, form) for loss in by_phase.values())
        yield side.ljust(len(title)) + "".join(f"{cell:>9}" for cell in cells)
