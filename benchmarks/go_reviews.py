"""Reviews of games of Go against a stronger network, the JUDGE.

It gives the mover's mean gain along each review's graph, which must be below zero; how far the
lead of the shortest review is from the judge's; and how many of the five worst moves of the
longest lose at least 2 points for the judge too. GAMES are record files, or tables with the
columns komi and moves, for 19x19 under Japanese rules, of which the first rows are taken.
"""

import csv
import hashlib
import json
import time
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
from plyzero.engine.runtime import configure_jax
from plyzero.models.catalogue import load_evaluator

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
CONFIRMING_POINTS = 2


@cache
def reviewer_of(model: str | None, game: Game, simulations: int) -> Reviewer:
    return Reviewer(game, evaluator_of(model, game), simulations)


evaluator_of = cache(load_evaluator)


class Judge:
    """Its network is loaded only for a position that the file of answers lacks."""

    def __init__(self, network: Path, answers: Path) -> None:
        self.network, self.answers = network, answers
        self.identity = hashlib.sha256(network.read_bytes()).hexdigest()
        lines = answers.read_text().splitlines() if answers.exists() else []
        self.known = dict(map(json.loads, lines))

    def finding(self, position: Position, visits: int) -> Finding:
        facts = (position.game.size_text, position.komi, position.rules, position.to_play)
        text = json.dumps([self.identity, visits, facts, position.setup, position.moves])
        key = hashlib.sha256(text.encode()).hexdigest()[:24]
        if key not in self.known:
            (found,) = reviewer_of(str(self.network), position.game, visits).findings([position])
            self.known[key] = [found.black_win_rate, found.best_line, 0, found.black_lead]
            with self.answers.open("a") as file:
                print(json.dumps([key, self.known[key]]), file=file)
        return Finding(*self.known[key])

    def points_lost(self, review: Review, turn: int, visits: int) -> float:
        pair = review.positions[turn : turn + 2]
        findings = [self.finding(position, visits) for position in pair]
        return Assessment(pair, [review.turns[turn].action], findings).costs[0].points


def lines_in(path: Path, rows: int) -> Iterator[tuple[str, LiveGame]]:
    if path.suffix != ".tsv":
        yield from ((path.stem, LiveGame.of_record(record)) for record in read_records(path))
        return
    game = make_game("go", 19)
    table = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
    for number, row in enumerate(table[:rows], 1):
        position = Position.start(game, float(row["komi"]))
        position = position.with_rules(rules_named(game, "japanese"))
        for word in row["moves"].split():
            position = position.play_text(word)
        yield f"{path.stem}, {number}", LiveGame.after(position)


def mean_gain(review: Review, figures: list[float]) -> float:
    return fmean(
        colour_sign(turn.colour) * (figures[at + 1] - figures[at])
        for at, turn in enumerate(review.turns)
        if review.costs[at]
    )


def reviewed(lines: dict[str, LiveGame], model: str | None, simulations: int) -> dict[str, Review]:
    reviews, seconds, looks = {}, [0.0, 0.0], 0
    print(f"The mover's mean gain at {simulations} simulations, in win rate and in points:")
    for name, line in lines.items():
        reviewer, started = reviewer_of(model, line.game, simulations), time.process_time()
        findings, between = list(reviewer.findings(line.positions)), time.process_time()
        review = reviews[name] = reviewer.review(line.tree.record(), line, findings, Threshold())
        seconds = [seconds[0] + between - started, seconds[1] + time.process_time() - between]
        looks += sum(found.is_checked for found in review.searched)
        rate, points = (mean_gain(review, f) for f in (review.black_win_rates, review.black_leads))
        count = sum(Threshold().is_mistake(cost) for cost in review.costs if cost)
        print(f"  {name:32}{rate:+8.2%}{points:+7.2f}   {count} mistakes in {len(review.turns)}")
    print(f"  {seconds[0]:.1f} s of CPU time, and {seconds[1]:.1f} s for {looks} second looks")
    return reviews


def compare_leads(reviews: dict[str, Review], judge: Judge, step: int) -> None:
    print("The lead against the judge's at one visit, mean difference:")
    differences = []
    for name, review in reviews.items():
        pairs = zip(review.black_leads, review.positions, strict=True)
        own = [
            abs(lead - judge.finding(position, 1).black_lead)
            for lead, position in list(pairs)[step // 2 :: step]
        ]
        differences += own
        print(f"  {name:32}{fmean(own):6.2f}" if own else f"  {name} is too short")
    print(f"  {fmean(differences):.2f} points over {len(differences)} positions")


def compare_worst_moves(reviews: dict[str, Review], judge: Judge, visits: int) -> None:
    print("The worst moves, as number: our points / the judge's:")
    confirmed = []
    for name, review in reviews.items():
        worst = review.worst_moves(Threshold())[:WORST_MOVES]
        rows = [
            (turn, cost.points, judge.points_lost(review, turn, visits)) for turn, cost in worst
        ]
        confirmed += [theirs >= CONFIRMING_POINTS for *_, theirs in rows]
        words = (f"{turn + 1}: {ours:.1f}/{theirs:.1f}" for turn, ours, theirs in rows)
        print(f"  {name:32}{'  '.join(words)}")
    print(f"  {sum(confirmed)} of {len(confirmed)} lose at least {CONFIRMING_POINTS} points")


@click.command(help=__doc__)
@click.argument("network", metavar="JUDGE", type=FILE)
@click.argument("games", nargs=-1, required=True, type=FILE)
@click.option("--model", help="That reviews.  [default: the shipped one]")
@click.option("--simulations", "-s", multiple=True, default=(16, 64, 400), show_default=True)
@click.option("--rows", default=1, show_default=True, help="Games taken from each table.")
@click.option("--visits", default=16, show_default=True, help="The judge's, around a worst move.")
@click.option("--step", default=10, show_default=True, help="Between the leads that are compared.")
@click.option(
    "--answers",
    type=click.Path(dir_okay=False, path_type=Path),
    default="go-reviews.jsonl",
    show_default=True,
    help="Keeps what any judge has said.",
)
def main(
    network: Path,
    games: tuple[Path, ...],
    model: str | None,
    simulations: tuple[int, ...],
    rows: int,
    visits: int,
    step: int,
    answers: Path,
) -> None:
    configure_jax()
    judge, found = (
        Judge(network, answers),
        (pair for path in games for pair in lines_in(path, rows)),
    )
    lines = {f"{number}. {name}": line for number, (name, line) in enumerate(found, 1)}
    reviews = [reviewed(lines, model, each) for each in sorted(simulations)]
    compare_leads(reviews[0], judge, step)
    compare_worst_moves(reviews[-1], judge, visits)


if __name__ == "__main__":
    main()
