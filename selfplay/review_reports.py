"""A review as annotated SGF, as figures and as a picture."""

import math
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..engine.play.verdict import Verdict
from ..engine.records import annotated
from .pictures import BLUE, GREY, ORANGE, picture_of
from .review import Mistake, Review

LABELLED_MISTAKES = 3
LONGEST_NAME = 24


def annotated_sgf(review: Review, least_loss: float, simulations: int) -> str:
    mistakes = {mistake.turn: mistake for mistake in review.mistakes(least_loss)}
    notes = [
        _note(review, rate, mistakes.get(turn))
        for turn, rate in enumerate(review.black_win_rates[1:])
    ]
    summary = (
        f"Reviewed by plyzero with {simulations} simulations a position.\n"
        f"Black's win rate: {review.black_win_rates[0]:.1%}"
    )
    return annotated.dumps(review.record, summary, notes)


def _note(review: Review, rate: float, mistake: Mistake | None) -> annotated.Note:
    comment = f"Black's win rate: {rate:.1%}"
    if mistake is None:
        return annotated.Note(comment, rate)
    mover = review.line.game.colour_names[review.line.turns[mistake.turn].colour].capitalize()
    best = review.better_words(mistake.turn)[0]
    return annotated.Note(
        f"{comment}\nA mistake: {mover} falls from {mistake.before:.1%} to {mistake.after:.1%}."
        f" Better is {best}.",
        rate,
        review.better_line(mistake.turn),
        f"The search's choice. Black's win rate: {review.black_win_rates[mistake.turn]:.1%}",
    )


def figures_of(review: Review, least_loss: float) -> dict[str, Any]:
    record, line = review.record, review.line
    verdict = Verdict.of_record(record)
    return {
        "game": record.game.name,
        "size": record.game.size_text,
        "black": record.black,
        "white": record.white,
        "result": verdict and verdict.in_words(line.game.colour_names),
        "moves": line.words(),
        "black_win_rates": [round(rate, 4) for rate in review.black_win_rates],
        "best_moves": [
            position.format(finding.best_line[0]) if finding.best_line else None
            for position, finding in zip(line.positions, review.findings, strict=True)
        ],
        "mistakes": [
            {
                "number": mistake.turn + 1,
                "colour": line.game.colour_names[line.turns[mistake.turn].colour],
                "move": line.words()[mistake.turn],
                "before": round(mistake.before, 4),
                "after": round(mistake.after, 4),
                "loss": round(mistake.loss, 4),
                "better": review.better_words(mistake.turn),
            }
            for mistake in review.mistakes(least_loss)
        ],
    }


def win_rate_picture(reviews: Mapping[int, Review], least_loss: float) -> bytes:
    """A PNG with a panel for each game; the keys are the games' numbers."""
    columns = 1 if len(reviews) < 4 else 2
    rows = math.ceil(len(reviews) / columns)
    figure = Figure(figsize=(3 + 6 * columns, 1 + 2.4 * rows), layout="constrained")
    for place, (number, review) in enumerate(reviews.items(), 1):
        panel = figure.add_subplot(rows, columns, place)
        _draw_game(panel, review, least_loss)
        names = (review.record.black or "Black", review.record.white or "White")
        players = " against ".join(" ".join(name.split())[:LONGEST_NAME] for name in names)
        verdict = Verdict.of_record(review.record) or "no result"
        panel.set_title(f"Game {number}, {players}: {verdict}", parse_math=False, fontsize=11)
    return picture_of(figure, dpi=100)


def _draw_game(panel: Axes, review: Review, least_loss: float) -> None:
    rates = review.black_win_rates
    panel.fill_between(range(len(rates)), 0.5, rates, color=BLUE, alpha=0.12, linewidth=0)
    panel.axhline(0.5, color=GREY, linewidth=0.8)
    panel.plot(rates, color=BLUE, clip_on=False)
    for rank, (turn, _, _) in enumerate(review.mistakes(least_loss)):
        point = (turn + 1, rates[turn + 1])
        panel.plot(*point, "o", color=ORANGE, markersize=5, clip_on=False)
        if rank < LABELLED_MISTAKES:
            rises = rates[turn + 1] > rates[turn]
            is_above = point[1] < 0.12 or (rises and point[1] < 0.88)
            panel.annotate(
                f"{turn + 1}. {review.line.words()[turn]}",
                point,
                (0, 7 if is_above else -14),
                textcoords="offset points",
                ha="center",
                fontsize=9,
                parse_math=False,
                bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1},
            )
    panel.set(xlim=(0, max(len(rates) - 1, 1)), ylim=(0, 1), xlabel="Move")
    panel.set_ylabel("Black's win rate")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
