"""`plyzero analyze`."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, compress, groupby, pairwise
from pathlib import Path
from typing import Any

import click

from ..engine.analysis.chess_review import annotated_pgn, has_pgn, least_marked
from ..engine.analysis.costs import Finding, Threshold
from ..engine.analysis.review import Review, Reviewer
from ..engine.analysis.review_journal import journal_in
from ..engine.analysis.review_pictures import review_picture
from ..engine.analysis.review_reports import annotated_sgf, figures_of
from ..engine.analysis.review_tables import tables_of
from ..engine.errors import InputError, describe, printable
from ..engine.games import Game
from ..engine.play.live_game import LiveGame
from ..engine.play.opening_rules import SWAP_RULE
from ..engine.position import Position
from ..engine.records import charsets, sgf
from ..engine.records.file_format import Assumed
from ..engine.records.formats import files_in, is_typed_game, name_of, read_and_warn
from ..engine.records.record import GameRecord
from ..engine.support.declarations import Declaration
from ..engine.support.files import exclusive_file, write_atomically
from ..engine.support.outputs import check_output
from ..models.catalogue import load_evaluator
from . import options
from .display import Display

GAMES_A_PICTURE = 12
MOST_SIMULATIONS = 100_000
PERCENT = options.DeclaredType(Declaration(1.0, "", low=0.1, high=100))
POINTS = options.DeclaredType(Declaration(1.0, "", low=0.1, high=1000))


@dataclass(frozen=True)
class _Job:
    """The chosen games of one file, by their numbers in it, and where their review goes."""

    file: Path
    games: dict[int, tuple[GameRecord, LiveGame]]
    stem: Path

    @property
    def sgf(self) -> Path:
        return Path(f"{self.stem}.review.sgf")

    @property
    def pgn(self) -> Path | None:
        has_chess = any(has_pgn(record.game) for record, _ in self.games.values())
        return Path(f"{self.stem}.review.pgn") if has_chess else None

    @property
    def pictures(self) -> dict[Path, list[int]]:
        pages: dict[Path, list[int]] = {}
        for place, number in enumerate(self.games):
            page = f"-{place // GAMES_A_PICTURE + 1}" if place >= GAMES_A_PICTURE else ""
            pages.setdefault(Path(f"{self.stem}.review{page}.png"), []).append(number)
        return pages

    @property
    def outputs(self) -> list[Path]:
        return [self.sgf, *filter(None, [self.pgn]), *self.pictures]

    @cached_property
    def positions(self) -> list[Position]:
        return [position for _, line in self.games.values() for position in line.positions]

    @cached_property
    def parts(self) -> list[slice]:
        """Of the `positions`, for each game."""
        lengths = (len(line.turns) + 1 for _, line in self.games.values())
        return [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.RECORDS)
@options.model
@click.option(
    "--simulations", type=click.IntRange(2, MOST_SIMULATIONS), default=400, help="A position."
)
@click.option("--games", "chosen", metavar="N|N-M", help="Of each file.  [default: all]")
@click.option(
    "--threshold",
    "percent",
    type=PERCENT,
    help=f"Least loss of a mistake, in % of win rate.  [default: {100 * Threshold().win_rate:g}]",
)
@click.option(
    "--points",
    type=POINTS,
    help=f"The same in Go, in points.  [default: {Threshold().points:g}, without --threshold]",
)
@click.option("--top", type=options.COUNT, default=5, help="Mistakes listed for each game.")
@click.option(
    "--swap/--no-swap",
    default=None,
    help="Whether the swap rule was in force.  [default: in Hex, except for self-play files]",
)
@click.option("--out", type=options.FOLDER, default=".", help="For the SGF and the plot.")
@click.option("--force", is_flag=True, help="Replace an earlier review.")
@options.record_game
@options.record_boardsize
@click.option("--seed", type=options.SEED, default=0, help="Seed of random playouts.")
@options.as_json
@options.device
def analyze(
    files: tuple[Path, ...],
    model: str | None,
    simulations: int,
    chosen: str | None,
    percent: float | None,
    points: float | None,
    top: int,
    swap: bool | None,
    out: Path,
    force: bool,
    game: str | None,
    boardsize: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Search every position of the games in FILES, and list the largest mistakes.

    For each NAME it writes NAME.review.sgf, with win rates and better moves as variations, and
    NAME.review.png, a plot of the win rate or, in Go, of the lead and the territory. Chess also
    gets NAME.review.pgn. A HexWorld link or a list of moves may stand for a file.
    """
    threshold = Threshold(percent / 100) if percent else Threshold()
    if percent or points:
        threshold = threshold._replace(points=points)
    jobs = list(_jobs(files, game, boardsize, chosen, out))
    for record, line in (pair for job in jobs for pair in job.games.values()):
        is_usual = bool(record.sgf) and record.game.colour_swapped(0) is not None
        has_swap = record.swap or (is_usual if swap is None else swap)
        line.opening_rule = SWAP_RULE if has_swap else None
    lines = [line for job in jobs for _, line in job.games.values()]
    boards = dict.fromkeys(line.game for line in lines)
    evaluators = {board: load_evaluator(model, board) for board in boards}
    out.mkdir(parents=True, exist_ok=True)
    inputs = [file for file in files_in(files) if not is_typed_game(file)]
    for path in (path for job in jobs for path in job.outputs):
        check_output(path, "picture" if path.suffix == ".png" else "text", inputs=inputs)
    states = [position.state for job in jobs for position in job.positions]
    terms = (simulations, seed, threshold, swap, [*boards], [job.stem.name for job in jobs])
    total, results = len(states), []
    with journal_in(out, terms, ([*evaluators.values()], states)) as journal, Display() as display:
        starts = list(accumulate((len(job.positions) for job in jobs), initial=0))
        kept = len(journal.findings)  # by the same command, which was stopped
        unfinished = [
            not _is_reviewed(job, journal.findings[first:], threshold)
            for job, first in zip(jobs, starts, strict=False)
        ]
        for path in (path for job in compress(jobs, unfinished) for path in job.outputs):
            if path.exists() and not force:
                raise InputError(f"{path} exists; give --force to replace it, or another --out")
        display.note(f"continuing after {kept} positions" if kept else "preparing the search")
        reviewers = {each: Reviewer(each, evaluators[each], simulations, seed) for each in boards}

        def note(place: int, finding: Finding) -> None:
            is_new = place == len(journal.findings)
            journal.put(place, finding)
            done = len(journal.findings)
            if is_new:
                display.update(f"{done} of {total} positions", done / total)
            else:  # a full bar would print a line each time
                display.update(f"a second look at position {place + 1}", (done - 1) / total)

        for job, first, is_new in zip(jobs, starts, unfinished, strict=False):
            with exclusive_file(job.sgf):
                for finding in _findings(job.positions[len(journal.findings) - first :], reviewers):
                    note(len(journal.findings), finding)
                reviews = {
                    number: reviewers[line.game].review(
                        record,
                        line,
                        journal.findings[first + part.start : first + part.stop],
                        least_marked(line.game, threshold),
                        lambda turn, found, start=first + part.start: note(start + turn, found),
                    )
                    for (number, (record, line)), part in zip(
                        job.games.items(), job.parts, strict=True
                    )
                }
                results.append(_written(job, reviews, threshold, simulations, force or is_new))
    figures = {"simulations": simulations, "positions": total, "files": results}
    click.echo(json.dumps(figures) if as_json else "\n\n".join(_text(r, top) for r in results))


def _jobs(
    files: Sequence[Path], game: str | None, size: str | None, chosen: str | None, out: Path
) -> Iterator[_Job]:
    first, last = _bounds(chosen) if chosen else (1, None)
    assumed = Assumed(game, size)
    taken: set[str] = set()
    skipped: list[InputError] = []
    for file in files:
        read = [each for part in files_in([file]) for each in read_and_warn(part, assumed)]
        if first > len(read):
            raise InputError(f"{file} has no game {first}: it holds {len(read)}")
        games = {}
        for number, record in enumerate(read[first - 1 : last], first):
            if isinstance(record, InputError):
                skipped.append(record)
                continue
            try:
                line = LiveGame.of_record(record)
            except InputError as error:
                skipped.append(InputError(f"{file}, game {number}: {error}"))
                continue
            nodes = line.node.path()
            last_set_up = max((at for at, node in enumerate(nodes) if node.has_setup), default=0)
            if earlier := sum(node.has_turn for node in nodes[:last_set_up]):
                warning = f"stones are set up after move {earlier}, and the review begins there"
                click.echo(printable(f"warning: {file}, game {number}: {warning}"), err=True)
                record = replace(record, warnings=(*record.warnings, warning))
            games[number] = (record, line)
        if not games:
            continue
        stem = "game" if is_typed_game(file) else file.stem.strip(".") or "games"
        name, copy = stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem}-{copy}"
        taken.add(name.casefold())
        yield _Job(file, games, out / name)
    for error in skipped:
        if not taken:
            raise error
        click.echo(f"skipped {describe(error)}", err=True)


def _bounds(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text.strip()):
        first, last = int(match[1]), int(match[2] or match[1])
        if 1 <= first <= last:
            return first, last
    raise InputError(f"--games takes a number like 3 or a range like 1-10, not {text!r}")


def _findings(positions: list[Position], reviewers: dict[Game, Reviewer]) -> Iterator[Finding]:
    """Neighbouring games on the same board share batches."""
    for board, alike in groupby(positions, lambda position: position.game):
        yield from reviewers[board].findings(list(alike))


def _is_reviewed(job: _Job, findings: list[Finding], threshold: Threshold) -> bool:
    return len(findings) >= len(job.positions) and not any(
        Review(record, line, findings[part]).assessment.doubts(least_marked(line.game, threshold))
        for (record, line), part in zip(job.games.values(), job.parts, strict=True)
    )


def _written(
    job: _Job, reviews: dict[int, Review], threshold: Threshold, simulations: int, replaces: bool
) -> dict[str, Any]:
    games = (
        sgf.encoded(annotated_sgf(review, threshold, simulations), review.record.charset)
        for review in reviews.values()
    )
    if replaces or not job.sgf.exists():
        write_atomically(job.sgf, b"".join(games))
    if job.pgn and (replaces or not job.pgn.exists()):
        games = (
            charsets.encoded(annotated_pgn(review, threshold), review.record.charset)
            for review in reviews.values()
            if has_pgn(review.record.game)
        )
        write_atomically(job.pgn, b"".join(games))
    for path, numbers in job.pictures.items():
        if replaces or not path.exists():
            write_atomically(path, review_picture({n: reviews[n] for n in numbers}, threshold))
    return {
        "file": name_of(job.file),
        "sgf": str(job.sgf),
        "pgn": job.pgn and str(job.pgn),
        "plots": list(map(str, job.pictures)),
        "games": [{"number": n, **figures_of(review, threshold)} for n, review in reviews.items()],
    }


def _text(result: dict[str, Any], top: int) -> str:
    lines = []
    for game in result["games"]:
        moves = len(game["moves"])
        players = " against ".join(
            name or side.capitalize() for side, name in game["players"].items()
        )
        lines.append(
            f"{result['file']}, game {game['number']}: {players},"
            f" {game['game']} {game['size']},"
            f" {moves} move{'s' * (moves != 1)}. {game['result'] or 'No result'}."
        )
        lines += [*(line and f"  {line}" for line in tables_of(game, top)), ""]
    written = filter(None, [result["sgf"], result["pgn"], *result["plots"]])
    lines.append(f"Wrote {', '.join(written)}")
    return "\n".join(map(printable, lines))
