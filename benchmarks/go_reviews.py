"""Reviews of games of Go against a stronger network, the JUDGE.

For each game it gives the mover's mean gain along the review's graph, which must be below zero;
how far the lead of the shortest review is from the judge's at one visit; and how many of the five
worst moves of the longest lose at least 2 points for the judge too. GAMES are record files, or
tables with the columns komi and moves, for 19x19 under Japanese rules.
"""

import hashlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean

import click

from plyzero.engine.analysis.costs import WORST_MOVES, Assessment, Finding, Threshold
from plyzero.engine.analysis.review import Review, Reviewer
from plyzero.engine.games import Game, colour_sign, make_game, rules_named
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.position import Position
from plyzero.engine.records.formats import read_records
from plyzero.models.catalogue import load_evaluator

from .shared.peers import FILE
from .shared.tables import Table, read_rows, share

CONFIRMING_POINTS = 2

evaluator_of = cache(load_evaluator)


@cache
def reviewer_of(model: str | None, game: Game, simulations: int) -> Reviewer:
    return Reviewer(game, evaluator_of(model, game), simulations)


class Judge:
    """Its network is loaded only for a position that the file of answers lacks."""

    def __init__(self, network: Path, answers: Path | None) -> None:
        self.network, self.answers = network, answers
        self.identity = hashlib.sha256(network.read_bytes()).hexdigest()
        lines = answers.read_text().splitlines() if answers and answers.exists() else []
        self.known = dict(map(json.loads, lines))

    def finding(self, position: Position, visits: int) -> Finding:
        facts = (position.game.size_text, position.komi, position.rules, position.to_play)
        text = json.dumps([self.identity, visits, facts, position.setup, position.moves])
        key = hashlib.sha256(text.encode()).hexdigest()[:24]
        if key not in self.known:
            (found,) = reviewer_of(str(self.network), position.game, visits).findings([position])
            self.known[key] = [found.black_win_rate, found.best_line, 0, found.black_lead]
            if self.answers:
                with self.answers.open("a") as file:
                    print(json.dumps([key, self.known[key]]), file=file)
        return Finding(*self.known[key])

    def lead_errors(self, review: Review, step: int) -> list[float]:
        pairs = list(zip(review.black_leads, review.positions, strict=True))
        pairs = pairs[min(step, len(pairs)) // 2 :: step]
        return [abs(lead - self.finding(position, 1).black_lead) for lead, position in pairs]

    def points_lost(self, review: Review, turn: int, visits: int) -> float:
        pair = review.positions[turn : turn + 2]
        findings = [self.finding(position, visits) for position in pair]
        return Assessment(pair, [review.turns[turn].action], findings).costs[0].points


def lines_in(path: Path, rows: int) -> Iterator[tuple[str, LiveGame]]:
    if path.suffix != ".tsv":
        yield from ((path.stem, LiveGame.of_record(record)) for record in read_records(path))
        return
    game = make_game("go", 19)
    for number, row in enumerate(read_rows(path)[:rows], 1):
        position = Position.start(game, float(row["komi"]))
        position = position.with_rules(rules_named(game, "japanese"))
        for word in row["moves"].split():
            position = position.play_text(word)
        yield f"{path.stem}, {number}", LiveGame.after(position)


def reviewed(line: LiveGame, model: str | None, simulations: int) -> Review:
    reviewer = reviewer_of(model, line.game, simulations)
    findings = list(reviewer.findings(line.positions))
    return reviewer.review(line.tree.record(), line, findings, Threshold())


def mean_gains(review: Review) -> tuple[float, float]:
    """In points and in win rate."""
    judged = [(at, turn.colour) for at, turn in enumerate(review.turns) if review.costs[at]]
    points, rate = (
        fmean(colour_sign(colour) * (figures[at + 1] - figures[at]) for at, colour in judged)
        for figures in (review.black_leads, review.black_win_rates)
    )
    return points, rate


def gains_text(points: float, rate: float) -> str:
    return f"{points:+.2f}, {rate:+.2%}"


@click.command(help=__doc__)
@click.argument("network", metavar="JUDGE", type=FILE)
@click.argument("games", nargs=-1, required=True, type=FILE)
@click.option("--model", help="That reviews.  [default: the shipped one]")
@click.option("--simulations", "-s", multiple=True, default=(16, 64, 400))
@click.option("--rows", default=1, help="Games taken from each table.")
@click.option("--visits", default=16, help="The judge's, before and after a worst move.")
@click.option("--step", default=10, help="Between the leads that are compared.")
@click.option(
    "--answers",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file that keeps what the judge has said, for later runs.",
)
def main(
    network: Path,
    games: tuple[Path, ...],
    model: str | None,
    simulations: tuple[int, ...],
    rows: int,
    visits: int,
    step: int,
    answers: Path | None,
) -> None:
    judge, counts = Judge(network, answers), sorted(simulations)
    gain_columns = (f"Mean gain at {count} simulations" for count in counts)
    table = Table(
        "Game", *gain_columns, "The lead's error", "Worst moves confirmed", "Their losses"
    )
    all_gains, all_errors, all_confirmed = [], [], []
    for name, line in (pair for path in games for pair in lines_in(path, rows)):
        reviews = [reviewed(line, model, count) for count in counts]
        gains, errors = list(map(mean_gains, reviews)), judge.lead_errors(reviews[0], step)
        worst = reviews[-1].worst_moves(Threshold())[:WORST_MOVES]
        judged = [judge.points_lost(reviews[-1], turn, visits) for turn, _ in worst]
        confirmed = [points >= CONFIRMING_POINTS for points in judged]
        losses = (
            f"move {turn + 1}: {cost.points:.1f}, judged {points:.1f}"
            for (turn, cost), points in zip(worst, judged, strict=True)
        )
        cells = (fmean(errors), f"{sum(confirmed)} of {len(worst)}", "; ".join(losses))
        table.row(name, *(gains_text(*each) for each in gains), *cells)
        all_gains.append(gains)
        all_errors += errors
        all_confirmed += confirmed
    highest = (
        f"At most {gains_text(*map(max, zip(*column, strict=True)))}"
        for column in zip(*all_gains, strict=True)
    )
    table.row("All", *highest, fmean(all_errors), share(all_confirmed) if all_confirmed else None)
