"""The host's side of a search: it keeps the tree between moves and watches the clock."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import replace

import jax
import numpy as np

from ..errors import InputError
from ..games import Game
from ..games.pieces import PieceGame
from ..games.tactics import Progresses
from ..position import Move, Position
from ..runtime import available_cores
from ..settings import MAX_THREADS, Settings
from ..support.devices import host, is_on_host, on_device, to_numpy
from ..support.memory import check_fits, sized_by
from . import slices
from .allocation import bytes_per_node
from .blends import blended, terms_of
from .control import Control, without_lost_ladders
from .descent import NO_ACTION
from .evaluators import BoardByBoard, Evaluator, Overlapping, hints_of, on_threads
from .overlap import Pipeline
from .ownership import ownership_of
from .pruning import Bans
from .report import Report, report_of, symmetries_within
from .runners import LANES, Fused, Overlapped, Split
from .selection import Selection
from .slices import Quota, Rooting
from .tree import NO_NODE, Extras, Tree
from .visits import draw_log_gammas
from .widening import Widening

SLICE_SECONDS = 0.02
LONGEST_KEPT_PATH = 4  # moves; next to nothing of a tree lies deeper below one line
MAX_NODES = 2**31 - 2
UNSTABLE_EXTENSION = 1.5
MOST_LEAVES_IN_TURN = 32  # where the tree and the evaluator take turns, more would gain no speed
SIZING_SETTINGS = "max_memory or leaf_batch"


def threads_of(settings: Settings) -> int:
    return min(settings.num_threads or MAX_THREADS, available_cores())


def node_bytes(game: Game, settings: Settings) -> int:
    return bytes_per_node(game, _usual_extras(game, settings)._replace(transpositions=True))


class Searcher:
    """Follows whatever positions it is given, and reuses its tree when they continue a line."""

    def __init__(self) -> None:
        self._tree: Tree | None = None
        self._shape: tuple[Game, int, Extras] | None = None
        self._known_moves: Sequence[Move] = ()
        self._judge: tuple[Evaluator | None, object] = (None, None)
        self._prepared: object = None
        self._batches_per_slice = 1

    def is_prepared(self, game: Game, evaluator: Evaluator, settings: Settings) -> bool:
        """It neither compiles nor waits, so another thread may ask."""
        return self._prepared == _programs_for(game, evaluator, settings)

    def forget(self) -> None:
        """The next search keeps nothing of the tree."""
        self._judge = (None, None)

    @sized_by(SIZING_SETTINGS)
    def prepare(self, position: Position, evaluator: Evaluator, settings: Settings) -> None:
        """Compile all that a search may need, so that none of it happens on the clock."""
        if self.is_prepared(position.game, evaluator, settings):
            return
        self._prepared, runner = (
            None,
            self._rooted(position, evaluator, settings, Control(), seed=0),
        )
        runner.compile()
        self._tree = slices.make_room(runner.tree, 0)
        jax.block_until_ready(slices.findings(self._tree, runner.root, runner.rule))
        self._prepared = _programs_for(position.game, evaluator, settings)

    @sized_by(SIZING_SETTINGS)
    def search(
        self,
        position: Position,
        evaluator: Evaluator,
        settings: Settings,
        control: Control | None = None,
        seed: int | None = None,
    ) -> Report:
        if position.is_over:
            raise InputError("the game is over")
        control = without_lost_ladders(control or Control(), position, evaluator)
        if control.has_bans:
            # A forced move needs no search, but one that is asked about needs its figures.
            has_choice = len(control.permitted(position)) > 1
            settings = replace(settings, early_stop=settings.early_stop and has_choice)
        if control.avoided is not None:  # what is allowed then depends on the depth
            settings = replace(settings, share_transpositions=False, vcf_nodes=0)
        self.prepare(position, evaluator, settings)
        with on_threads(evaluator, threads_of(settings)):
            started, seed = time.perf_counter(), settings.seed if seed is None else seed
            runner = self._rooted(position, evaluator, settings, control, seed)
            try:
                return self._search(position, evaluator, settings, control, runner, started)
            except BaseException:
                runner.abandon()
                raise

    def _search(
        self,
        position: Position,
        evaluator: Evaluator,
        settings: Settings,
        control: Control,
        runner: Fused,
        started: float,
    ) -> Report:
        deadline, last_deadline = control.deadlines or deadlines_of(settings, started)
        hints = hints_of(evaluator, position.game)
        stops_early = settings.early_stop and settings.move_select == "count"

        def report() -> Report:
            found = to_numpy(slices.findings(runner.tree, runner.root, runner.rule))
            seconds = time.perf_counter() - started
            report = report_of(position, found, settings.move_select, inherited, seconds, hints)
            may_swap = settings.allow_swap and position.answers_opening and not control.must_move
            deepest = _deepest(runner.tree) if control.measures_depth else 0
            if control.measures_ownership:
                equal = (found.representatives, symmetries_within(position, found.representatives))
                report = replace(report, ownership=ownership_of(runner.tree, *equal))
            if runner.root.invites_swap:  # the tree's own mean knows of no swap
                report = replace(report, mean_value=None)
            return replace(report, may_swap=may_swap, deepest=deepest)

        quota = Quota(0, settings.max_simulations, settings.max_simulations * stops_early)
        simulations, is_settled, is_full = runner.run(quota)
        leaf_batch = runner.leaves or LANES[-1]
        inherited, watched, rooted = simulations, started, time.perf_counter()
        while not is_settled:
            now = time.perf_counter()
            if simulations and deadline <= now < last_deadline and report().is_unstable:
                deadline = last_deadline
            if simulations and (now >= deadline or control.interrupted()):
                break
            if control.watch and simulations > 1 and now - watched >= control.watch_seconds:
                control.watch(report())
                watched = now
            if is_full:
                runner.finish()
                runner.tree = _thinned(runner.tree, simulations)
                if _free_nodes(runner.tree) < leaf_batch:
                    break
            # The rate leaves out the time of moving the root, and one batch says too little of it.
            has_rate = simulations - inherited > leaf_batch and now - rooted > SLICE_SECONDS
            if stops_early and deadline < math.inf and has_rate:
                to_come = (simulations - inherited) * (deadline - now) / (now - rooted)
                horizon = min(settings.max_simulations, simulations + max(1, math.ceil(to_come)))
                quota = quota._replace(horizon=horizon)
            share = min(max(deadline - now, 0) / SLICE_SECONDS, 1)
            count = max(1, round(self._batches_per_slice * share))
            simulations, is_settled, is_full = runner.run(quota._replace(batches=count))
            if not is_settled and not is_full:
                pace = count * SLICE_SECONDS / (time.perf_counter() - now)
                self._batches_per_slice = min(max(1, round(pace)), 2 * self._batches_per_slice)
        runner.finish()
        self._tree = runner.tree
        return report()

    def _rooted(
        self,
        position: Position,
        evaluator: Evaluator,
        settings: Settings,
        control: Control,
        seed: int,
    ) -> Fused:
        """Hands the tree over: if the caller fails before it gives it back, a new one is made."""
        game, judge = position.game, blended(evaluator, settings)
        shape = _tree_shape(game, judge, settings)
        tree, self._tree = self._tree if shape == self._shape else None, None
        if tree is None:
            with on_device(host()):
                check_fits(settings.max_memory, "max_memory")
            tree, self._shape = slices.allocate_tree(*shape), shape
        known = len(self._known_moves)
        added = [move.action for move in position.moves[known:][:LONGEST_KEPT_PATH]]
        path = np.array(added + [NO_ACTION] * (LONGEST_KEPT_PATH - len(added)), np.int32)
        avoided, rule = control.avoided, Selection.of(settings)
        # With dead stones left, a second pass would have the board counted as it stands. So a pass
        # that the caller insists on is judged by the position after it, as if none had been made.
        is_ordered = control.has_bans and control.permitted(position) == [game.pass_action]
        reopens = is_ordered and settings.leave_dead_stones and bool(game.territory)
        once = object() if reopens or avoided is not None else None  # such a tree serves no other
        terms = (terms_of(evaluator, settings), rule.forcing_nodes, rule.threat_nodes, once)
        same_judge = evaluator is self._judge[0] and terms == self._judge[1]
        follows_on = tuple(position.moves[:known]) == tuple(self._known_moves)
        self._known_moves, self._judge = position.moves, (evaluator, terms)
        random = np.random.default_rng(seed)
        rooting = Rooting(
            settings.max_simulations * (settings.reuse_subtree and same_judge),
            _bans_at_root(position, control, reopens),
            _mask_of(game, control.discouraged),
            settings.dirichlet_alpha,
            draw_log_gammas(random, settings.dirichlet_alpha, game.num_actions),
            np.uint32(seed),
            hints_of(judge, game).is_symmetric and avoided is None,
            rule.forcing_nodes,
            rule.threat_nodes,
            follows_on and same_judge and settings.reuse_subtree,
        )
        tree, root = slices.move_root(game, tree, path, position.state, rooting)
        root = root._replace(
            avoided=avoided,
            reopens=reopens,
            invites_swap=settings.allow_swap and position.is_opening,
            lcb_margin=settings.lcb_margin * (settings.move_select == "count"),
        )
        if noise := settings.wide_root_noise:
            root = root._replace(widening=Widening.drawn(noise, game.num_actions, random))
        if pipeline := _pipeline(game, judge, settings):
            return Overlapped(game, tree, root, judge, rule, pipeline)
        runner = Fused if is_on_host(judge) else Split
        return runner(game, tree, root, judge, rule, _leaves(game, judge, settings))


def _bans_at_root(position: Position, control: Control, reopens: bool) -> Bans:
    moves, mover = _mask_of(position.game, control.excluded), position.to_play
    if (avoided := control.avoided) is None:
        return Bans(moves, np.bool_(reopens))
    return Bans(moves | (avoided[mover] > 0), np.any(avoided[1 - mover] > 1) | reopens)


def _mask_of(game: Game, actions: Collection[int]) -> np.ndarray:
    return np.isin(np.arange(game.num_actions), list(actions))


def _pipeline(game: Game, evaluator: Evaluator, settings: Settings) -> Pipeline | None:
    """A `leaf_batch` gives the same search on any number of threads, so it overlaps nothing."""
    threads = threads_of(settings)
    if threads == 1 or settings.leaf_batch or not isinstance(evaluator, Overlapping):
        return None
    return Pipeline.of(hints_of(evaluator, game).leaves_per_thread, threads)


def _leaves(game: Game, evaluator: Evaluator, settings: Settings) -> int:
    """The most that are out at once, or 0 if an accelerator's batches decide."""
    if pipeline := _pipeline(game, evaluator, settings):
        return pipeline.lanes * pipeline.depth
    usual = hints_of(evaluator, game).leaves_per_thread * threads_of(settings)
    return settings.leaf_batch or min(usual, MOST_LEAVES_IN_TURN) * is_on_host(evaluator)


def _usual_extras(game: Game, settings: Settings) -> Extras:
    extras = Selection.of(settings).extras
    return extras._replace(
        draws=isinstance(game, PieceGame),
        ownership=bool(game.territory),
        discounts=isinstance(game, Progresses),
    )


def _extras(game: Game, judge: Evaluator, settings: Settings) -> Extras:
    # Another evaluator would be paid for the transposition's lane all the same.
    skips = isinstance(judge, BoardByBoard) or not is_on_host(judge)
    scores = hints_of(judge, game).has_scores  # a transposition would take the bonus for value
    shares = settings.share_transpositions and skips and not scores
    return _usual_extras(game, settings)._replace(transpositions=shares, scores=scores)


def _tree_shape(game: Game, judge: Evaluator, settings: Settings) -> tuple[Game, int, Extras]:
    fewest = 4 * (_leaves(game, judge, settings) or LANES[-1])
    nodes = max(settings.max_memory // node_bytes(game, settings), fewest)
    return game, min(nodes, MAX_NODES), _extras(game, judge, settings)


def _programs_for(game: Game, evaluator: Evaluator, settings: Settings) -> object:
    judge = blended(evaluator, settings)
    leaves, structure = jax.tree.flatten(
        (judge, Selection.of(settings), settings.wide_root_noise or None)
    )
    sizes = (settings.max_memory, _leaves(game, judge, settings), *map(np.shape, leaves))
    return game, structure, _extras(game, judge, settings), _pipeline(game, judge, settings), sizes


def _free_nodes(tree: Tree) -> int:
    return np.asarray(tree.free_count).item()


def _deepest(tree: Tree) -> int:
    parents = np.asarray(tree.parent)[0]
    nodes, depth = parents, 0
    while len(nodes := np.unique(nodes[nodes != NO_NODE])):
        nodes, depth = parents[nodes], depth + 1
    return depth


def deadlines_of(settings: Settings, started: float) -> tuple[float, float]:
    seconds = settings.max_time or math.inf
    extension = UNSTABLE_EXTENSION if settings.extend_unstable else 1
    return started + seconds, started + extension * seconds


def _thinned(tree: Tree, simulations: int) -> Tree:
    """Free a quarter of the tree if possible, dropping the least visited branches first."""
    min_visits = 4
    while _free_nodes(tree) < tree.capacity // 4 and min_visits < 4 * simulations:
        tree = slices.make_room(tree, min(min_visits, MAX_NODES))
        min_visits *= 2
    return tree
