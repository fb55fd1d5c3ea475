"""`plyzero td`."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..engine.errors import InputError
from ..engine.games import Game, make_game
from ..engine.play.live_game import LiveGame
from ..engine.settings import Settings
from ..engine.support.cache import digest
from ..engine.support.files import exclusive_file, read_bytes
from ..engine.support.outputs import check_output, kind_of
from ..models.tabular.evaluator import TableEvaluator
from ..models.tabular.table import ValueTable
from ..selfplay.match.players import Player
from ..selfplay.td import experiments
from ..selfplay.td.learner import Learner, LearnerConfig
from ..selfplay.td.pool import Pool
from ..selfplay.td.random_walk import RandomWalk
from ..selfplay.td.score import examiner
from . import options
from .display import Display, print_figures
from .player_specs import DEFAULT_SIMULATIONS, parse_player_specs
from .terminal_game import Seat, TerminalGame

LEARNER, SELF, EXPERT, PUPIL = "learner", "self", "expert", "td"
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
GAMES_PER_UPDATE = 100
SAVE_SECONDS = 60


@click.command()
@options.game_option("tictactoe", "A small game, or randomwalk.")
@options.boardsize
@click.option("--games", type=click.IntRange(0, 10**9), default=10_000, help="Games of training.")
@click.option(
    "--opponent",
    "opponents",
    multiple=True,
    metavar="PLAYER",
    help="learner, self, or a player of `plyzero match`; repeat it for a pool.  [default: learner]",
)
@options.declared(LearnerConfig)
@click.option("--load", type=options.FILE, help="Go on from this table.")
@click.option(
    "--out", type=options.FILE, help="Save the table, as NAME.table. If it exists, go on with it."
)
@click.option("--play", is_flag=True, help="Play it yourself, with --games before each game.")
@click.option("--curves", type=options.FILE, help="Plot the score against each opponent in turn.")
@click.option("--histogram", type=options.FILE, help="Plot the table's values.")
@click.option("--sweep", type=options.FILE, help="randomwalk: plot the error by learning rate.")
@click.option("--runs", type=options.COUNT, default=100, help="Runs that --sweep averages.")
@options.seed
@options.as_json
@click.pass_context
def td(
    context: click.Context,
    game: str,
    boardsize: str | None,
    games: int,
    opponents: tuple[str, ...],
    load: Path | None,
    out: Path | None,
    play: bool,
    curves: Path | None,
    histogram: Path | None,
    sweep: Path | None,
    runs: int,
    seed: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train a tabular learner by temporal differences, and report its test score.

    The score is 1 for a player that always beats random moves and never loses to the expert.
    """
    config = LearnerConfig(**settings)
    if game == RandomWalk.name:
        board: Game = _walk(boardsize)
        for flag in ("opponents", "play", "curves", "exploration_rate"):
            if options.was_given(context, flag):
                name = flag.replace("opponents", "opponent").replace("_", "-")
                raise InputError(f"--{name} is not for {game}: its one player moves at random")
        config, opponents = replace(config, exploration_rate=1, on_policy=True), (SELF,)
    elif sweep:
        raise InputError(f"--sweep needs --game {RandomWalk.name}")
    else:
        board = make_game(game, boardsize)
    _check_outputs(out, [path for path in (curves, histogram, sweep) if path], play and as_json)
    if curves and not games:
        raise InputError("--curves needs some --games")

    school = _School(board, config, load, seed)
    with (
        exclusive_file(out) if out else nullcontext(),
        school.pool_of(opponents or (LEARNER,)) as (learner, pool),
    ):
        done = _take_up(learner, load, out) if out else 0
        for flag in ("discount", "initial_value"):
            if options.was_given(context, flag) and getattr(learner.table, flag) != settings[flag]:
                raise InputError(
                    f"{load or out} has its own {flag}, {getattr(learner.table, flag)}"
                )
        try:
            _play_rounds(learner, pool, games) if play else _train(learner, pool, games - done, out)
        finally:
            if out:
                learner.save(out)
    figures = {"game": board.name, "games": learner.table.games}
    figures |= experiments.standing(learner, seed)
    figures["pool"] = {name: asdict(tally) for name, tally in pool.tallies.items()}
    if histogram:
        from ..selfplay.td.plots import draw_histogram  # matplotlib is slow to import

        draw_histogram(histogram, learner.table)
    if curves:
        figures["curves"] = _curves(curves, school, opponents or ("random", EXPERT, LEARNER), games)
    if sweep and isinstance(board, RandomWalk):
        figures["sweep"] = _sweep(sweep, board, config, runs, seed)
    click.echo(json.dumps(figures)) if as_json else print_figures(_in_words(figures), False)


@dataclass(frozen=True)
class _School:
    """Makes the learner and its opponents afresh for each experiment."""

    game: Game
    config: LearnerConfig
    table: Path | None
    seed: int

    @contextmanager
    def pool_of(self, opponents: Sequence[str]) -> Iterator[tuple[Learner, Pool]]:
        if SELF in opponents and len(opponents) > 1:
            raise InputError(f"--opponent {SELF} cannot be part of a pool; {LEARNER} can")
        seeds = iter(np.random.SeedSequence(self.seed).generate_state(len(opponents) + 2).tolist())
        if self.table:
            learner = Learner.load(self.table, self.game, self.config, next(seeds))
        else:
            learner = Learner(self.game, self.config, next(seeds))
        players: dict[str, Player] = {PUPIL: learner}
        with ExitStack() as stack:
            for place, word in enumerate(opponents, 1):
                if word != SELF:
                    opponent = stack.enter_context(closing(self._opponent(word, next(seeds))))
                    players[f"{word} #{place}" if word in players else word] = opponent
            yield learner, Pool(self.game, players, next(seeds))

    def _opponent(self, word: str, seed: int) -> Player:
        if word == LEARNER:
            return Learner(self.game, self.config, seed)
        if word == EXPERT:
            return examiner(self.game, seed)
        (spec,) = parse_player_specs([word], self.game, Settings(DEFAULT_SIMULATIONS, max_time=0))
        return spec.make((seed,))


def _walk(size: str | None) -> RandomWalk:
    if size and not (size.isdecimal() and len(size) < 10):
        raise InputError(f"the size of a random walk is its number of states, not {size!r}")
    return RandomWalk(int(size or RandomWalk.default_size))


def _check_outputs(table: Path | None, pictures: list[Path], shares_stdout: bool) -> None:
    if shares_stdout:
        raise InputError("--play and --json both need stdout; give one of them")
    paths = [table, *pictures] if table else pictures
    for path in paths:
        check_output(path, "table" if path is table else "picture")
        if paths.count(path) > 1:
            raise InputError(f"{path} is named for two outputs")
    for path in pictures:
        if path.suffix.lower() not in PICTURE_SUFFIXES:
            raise InputError(f"cannot draw {path}: end its name in {' or '.join(PICTURE_SUFFIXES)}")


def _take_up(learner: Learner, load: Path | None, out: Path) -> int:
    """Gives the learner the table that an earlier run left, and says how many games that played."""
    if load and out.exists() and load.samefile(out):
        return 0
    start = learner.table
    start.origin = digest(read_bytes(load)) if load else ""
    if not kind_of(out):
        return 0
    learner.table = ValueTable.load(out, start.game)
    if load and learner.table.origin != start.origin:
        raise InputError(f"{out} was not begun from {load}; name a new file")
    done = learner.table.games - start.games
    click.echo(f"continuing {out} after {done} games; to start afresh, name a new file", err=True)
    return done


def _train(learner: Learner, pool: Pool, games: int, out: Path | None = None) -> None:
    next_save = SAVE_SECONDS
    with Display() as display:
        for done in range(0, games, GAMES_PER_UPDATE):
            pool.play(count := min(GAMES_PER_UPDATE, games - done))
            status = f"{done + count} games, {len(learner.table)} states"
            display.update(status, (done + count) / games)
            if out and display.elapsed >= next_save:
                learner.save(out)
                next_save = display.elapsed + SAVE_SECONDS


def _play_rounds(learner: Learner, pool: Pool, games: int) -> None:
    """Training, then a game against the person, until they quit. They take turns to start."""
    seats = [Seat("human", None), Seat(PUPIL, learner)]
    for number in itertools.count():
        _train(learner, pool, games)
        click.echo(f"\nThe learner has played {learner.table.games} games. Type quit to stop.")
        table = TerminalGame(
            LiveGame.start(pool.game),
            seats[::-1] if number % 2 else seats,
            lambda: Learner.frozen(learner.table),
            lambda: TableEvaluator.of(learner.table),
        )
        learner.prepare(pool.game)
        learner.exploring = False
        table.run()
        learner.exploring = True
        if (black_value := table.record().black_value) is None:
            return
        learner.finish(black_value)


def _curves(path: Path, school: _School, opponents: Sequence[str], games: int) -> dict[str, Any]:
    from ..selfplay.td.plots import draw_curves

    marks, scores = experiments.checkpoints(games), defaultdict(list)
    with Display() as display:
        for place, word in enumerate(names := list(dict.fromkeys(opponents))):
            with school.pool_of([word]) as (learner, pool):
                curve = experiments.learning_curve(learner, pool, marks, school.seed)
                for mark, score in zip(marks, curve, strict=True):
                    scores[word].append(round(score, 4))
                    display.update(f"curve against {word}", (place + mark / games) / len(names))
    draw_curves(path, f"Learning {school.game.name} by temporal differences", marks, scores)
    return {"games": marks, "scores": scores}


def _sweep(
    path: Path, walk: RandomWalk, config: LearnerConfig, runs: int, seed: int
) -> dict[str, Any]:
    from ..selfplay.td.plots import draw_sweep

    errors, best = defaultdict(dict), {}
    total = len(experiments.SWEPT_STEPS) + len(experiments.SWEPT_DECAYS)
    with Display() as display:
        for symbol, value, curve in experiments.sweep(walk, config, runs, seed):
            errors[symbol][value] = curve
            name = f"{'n' if symbol == experiments.STEPS_SYMBOL else 'lambda'}={value:g}"
            rate = experiments.SWEPT_RATES[curve.argmin()]
            best[name] = {"rms_error": round(curve.min(), 4), "learning_rate": round(rate, 3)}
            display.update(name, len(best) / total)
    title = f"The {walk.width}-state random walk: error in the first 10 episodes, over {runs} runs"
    draw_sweep(path, title, experiments.SWEPT_RATES, errors)
    return best


def _in_words(figures: dict[str, Any]) -> dict[str, Any]:
    lines = dict(figures)
    lines |= {f"training: {name}": tally for name, tally in lines.pop("pool").items()}
    lines |= lines.pop("sweep", {})
    lines.pop("curves", None)
    return {
        name: ", ".join(f"{key} {number}" for key, number in value.items())
        if isinstance(value, dict)
        else value
        for name, value in lines.items()
    }
