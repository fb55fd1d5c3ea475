"""A review as annotated SGF, as figures and as a picture."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..errors import InputError
from ..play.live_game import LiveGame
from ..play.verdict import Verdict
from ..records import sgf
from ..support.pictures import BLUE, GREY, ORANGE, picture_of
from .review import Review

LABELLED_MISTAKES = 3
LONGEST_NAME = 24
EVEN_OPENING = "an even opening"
JUDGEMENTS = ("BM", "DO", "IT", "TE")  # SGF allows a move only one


def annotated_sgf(review: Review, least_loss: float, simulations: int) -> str:
    """The game with all that its file held, win rates, and better moves as variations. SBKV is
    the win rate that Sabaki draws its graph from."""
    line, rates = LiveGame.of_record(review.record), review.black_win_rates
    tree, nodes, label = line.tree, line.turn_nodes, f"{review.sides[0]}'s win rate"
    tree.root.add_comment(
        f"Reviewed by plyzero with {simulations} simulations a position.\n{label}: {rates[0]:.1%}"
    )
    for node, rate in zip(nodes, rates[1:], strict=True):
        node.add_comment(f"{label}: {rate:.1%}")
        node.set_text("SBKV", f"{100 * rate:.1f}")
    for turn, before, after in review.mistakes(least_loss):
        node, better = nodes[turn], list(review.better_line(turn))
        mover = review.sides[review.turns[turn].colour]
        node.add_comment(
            f"A mistake: {mover} falls from {before:.1%} to {after:.1%}."
            f" Better is {better[0][1] if better else EVEN_OPENING}."
        )
        if node.properties.keys().isdisjoint(JUDGEMENTS):
            node.set_text("BM", "1")
        if branch := not node.has_setup and node.parent:
            with suppress(InputError):  # the search may repeat a board that the game's rules bar
                for index, (each, _) in enumerate(better):
                    branch = tree.play(branch, each)
                    if not index:
                        branch.add_comment(f"The search's choice. {label}: {rates[turn]:.1%}")
    return sgf.text_of(tree)


def figures_of(review: Review, least_loss: float) -> dict[str, Any]:
    record, line = review.record, review.line
    verdict = Verdict.of_record(record)
    return {
        "game": record.game.name,
        "size": record.game.size_text,
        "black": record.black,
        "white": record.white,
        "players": dict(zip(line.game.colour_names, (record.black, record.white), strict=True)),
        "result": verdict and verdict.in_words(line.game.colour_names),
        "warnings": list(record.warnings),
        "moves": line.words(),
        "black_win_rates": [round(rate, 4) for rate in review.black_win_rates],
        "best_moves": [
            next((word for _, word in review.better_line(turn)), None)
            for turn in range(len(review.findings))
        ],
        "mistakes": [
            {
                "number": mistake.turn + 1,
                "colour": line.game.colour_names[review.turns[mistake.turn].colour],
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
        names = (review.record.black or review.sides[0], review.record.white or review.sides[1])
        players = " against ".join(" ".join(name.split())[:LONGEST_NAME] for name in names)
        verdict = Verdict.of_record(review.record)
        result = verdict.in_words(review.line.game.colour_names) if verdict else "no result"
        panel.set_title(f"Game {number}, {players}: {result}", parse_math=False, fontsize=11)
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
    panel.set_ylabel(f"{review.sides[0]}'s win rate")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
