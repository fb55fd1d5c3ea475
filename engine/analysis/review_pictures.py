"""Reviews as a picture: the course of each game and, in a game of territory, its board."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..games import colour_sign
from ..support.pictures import BLUE, GREY, ORANGE, picture_of
from .board_diagrams import draw_mistake, draw_territory
from .costs import Mistake, Threshold
from .review import Review
from .review_reports import lead_text

LABELLED_MISTAKES = 3
LONGEST_NAME = 24
BOARD_INCHES = 4
LEAST_SPAN = 5  # points either way, so that a quiet game looks quiet


def review_picture(reviews: Mapping[int, Review], threshold: Threshold) -> bytes:
    """A PNG with a panel for each game; the keys are the games' numbers. A game of territory
    that is alone also gets diagrams of its worst moves."""
    first, *others = reviews.values()
    has_boards = any(review.black_leads for review in reviews.values())
    worst = first.worst_moves(threshold)[:LABELLED_MISTAKES] if has_boards and not others else []
    columns = 1 if len(reviews) < 4 or has_boards else 2
    rows = math.ceil(len(reviews) / columns) + bool(worst)
    inches = (3 + 6 * columns, 1 + 2.4 * rows)
    if has_boards:
        inches = (3 * BOARD_INCHES, (BOARD_INCHES + 0.3) * rows)
    figure = Figure(figsize=inches, layout="constrained")
    if has_boards:  # each row is cut in two, for the lead and the losses
        grid = figure.add_gridspec(2 * rows, 3, height_ratios=(2, 1) * rows)
    else:
        grid = figure.add_gridspec(rows, columns)
    for place, (number, review) in enumerate(reviews.items()):
        mistakes, row = review.worst_moves(threshold), slice(2 * place, 2 * place + 2)
        if review.black_leads:
            panel = figure.add_subplot(grid[row.start, :2])
            bars = figure.add_subplot(grid[row.start + 1, :2], sharex=panel)
            _draw_points(panel, bars, review, mistakes)
            _draw_last_board(figure.add_subplot(grid[row, 2]), review)
        else:
            panel = figure.add_subplot(grid[row, :2] if has_boards else grid[place])
            _draw_win_rates(panel, review, mistakes)
        panel.set_title(f"Game {number}, {_title(review)}", parse_math=False, fontsize=11)
    for place, mistake in enumerate(worst):
        _draw_diagram(figure.add_subplot(grid[2:, place]), first, mistake)
    return picture_of(figure, dpi=100)


def _title(review: Review) -> str:
    names = (review.record.black or review.sides[0], review.record.white or review.sides[1])
    players = " against ".join(" ".join(name.split())[:LONGEST_NAME] for name in names)
    verdict = review.verdict
    result = verdict.in_words(review.line.game.colour_names) if verdict else "no result"
    return f"{players}: {result}"


def _draw_win_rates(panel: Axes, review: Review, mistakes: Sequence[Mistake]) -> None:
    panel.set(ylim=(0, 1), xlabel="Move", ylabel=f"{review.sides[0]}'s win rate")
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    _draw_course(panel, review, review.black_win_rates, 0.5, mistakes)


def _draw_points(panel: Axes, bars: Axes, review: Review, mistakes: Sequence[Mistake]) -> None:
    """The lead, and below it what each move lost, on the side of the player who gained by it."""
    leads = review.black_leads or []
    # Not from zero, or a handicap game would be a flat line.
    low, high = min(*leads, leads[0] - LEAST_SPAN), max(*leads, leads[0] + LEAST_SPAN)
    margin = 0.05 * (high - low)
    panel.set(ylim=(low - margin, high + margin), ylabel=f"{review.sides[0]}'s lead in points")
    panel.tick_params(labelbottom=False)
    numbers, width = range(1, len(leads)), min(350 / len(leads), 6)
    lost = [
        -colour_sign(turn.colour) * max((cost and cost.points) or 0, 0)
        for turn, cost in zip(review.turns, review.costs, strict=True)
    ]
    marked = {turn + 1 for turn, _ in mistakes}
    colours = [ORANGE if number in marked else GREY for number in numbers]
    bars.vlines(numbers, 0, lost, colors=colours or GREY, linewidth=width, clip_on=False)
    bars.axhline(0, color=GREY, linewidth=0.8)
    reach = 1.1 * max([LEAST_SPAN, *map(abs, lost)])
    bars.set(ylim=(-reach, reach), xlabel="Move", ylabel="Points lost")
    bars.yaxis.set_major_formatter(lambda points, _: f"{abs(points):g}")
    for side, height in zip(review.sides, (0.04, 0.82), strict=True):
        bars.text(0.005, height, f"by {side}", transform=bars.transAxes, color=GREY, size=9)
    _draw_course(panel, review, leads, 0, mistakes)


def _draw_course(
    panel: Axes, review: Review, figures: list[float], even: float, mistakes: Sequence[Mistake]
) -> None:
    low, high = panel.get_ylim()
    panel.fill_between(range(len(figures)), even, figures, color=BLUE, alpha=0.12, linewidth=0)
    panel.axhline(even, color=GREY, linewidth=0.8)
    numbers = [turn + 1 for turn, _ in mistakes]
    dots = {"marker": "o", "markersize": 5, "mfc": ORANGE, "mec": ORANGE, "markevery": numbers}
    panel.plot(figures, color=BLUE, clip_on=False, **dots)
    for number in numbers[:LABELLED_MISTAKES]:
        share = (figures[number] - low) / (high - low)
        is_above = share < 0.12 or (figures[number] > figures[number - 1] and share < 0.88)
        panel.annotate(
            f"{number}. {review.words[number - 1]}",
            (number, figures[number]),
            (0, 7 if is_above else -14),
            textcoords="offset points",
            ha="center",
            fontsize=9,
            parse_math=False,
            bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1},
        )
    panel.set_xlim(0, max(len(figures) - 1, 1))
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))


def _draw_last_board(axes: Axes, review: Review) -> None:
    assert review.last_board and review.black_leads
    draw_territory(axes, review.positions[-1], review.last_board.ownership)
    kind = "The count" if review.last_board.verdict else "Territory at the end"
    axes.set_title(f"{kind}: {lead_text(review.black_leads[-1])}", fontsize=11)


def _draw_diagram(axes: Axes, review: Review, mistake: Mistake) -> None:
    turn, better = mistake.turn, list(review.better_line(mistake.turn))
    draw_mistake(axes, review.positions[turn], review.turns[turn], [each for each, _ in better])
    move = f"{turn + 1}. {review.sides[review.turns[turn].colour]} {review.words[turn]}"
    title = f"{move} loses {mistake.cost.points:.1f}. Better: {better[0][1]}"
    axes.set_title(title, fontsize=11)
