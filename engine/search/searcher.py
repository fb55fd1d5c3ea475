"""The host's side of a search: it keeps the tree between moves and watches the clock."""

import contextlib
import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

import jax
import numpy as np

from ..errors import InputError
from ..games import Game
from ..position import Position
from ..runtime import available_cores
from ..settings import Settings
from ..support.devices import on_cpu
from ..support.memory import check_fits, sized_by
from . import slices
from .allocation import bytes_per_node
from .blends import blend_weights, blended
from .descent import NO_ACTION
from .evaluators import BoardByBoard, Evaluator
from .report import Report, report_of
from .selection import Selection
from .slices import Limits, Root
from .tree import Extras, Tree
from .visits import draw_log_gammas

SLICE_SECONDS = 0.02
LONGEST_KEPT_PATH = 4  # moves; next to nothing of a tree lies deeper below one line
MAX_NODES = 2**31 - 2
UNSTABLE_EXTENSION = 1.5
# One thread walks the tree for all of them, so that more would mostly wait.
MOST_THREADS_UNASKED = 8
LEAVES_PER_THREAD, ACCELERATOR_LEAVES = 4, 64
SIZING_SETTINGS = "max_memory or leaf_batch"


@dataclass(frozen=True)
class Control:
    """How the caller steers one search."""

    interrupted: Callable[[], bool] = lambda: False
    watch: Callable[[Report], None] | None = None
    watch_seconds: float = 0.5
    # In place of `max_time`: the `time.perf_counter()` at which to stop, and the same if the
    # choice is still unstable then.
    deadlines: tuple[float, float] | None = None
    excluded: Collection[int] = ()  # moves not to be searched at the root


def threads_of(settings: Settings) -> int:
    return min(settings.num_threads or MOST_THREADS_UNASKED, available_cores())


def leaf_batch_of(settings: Settings) -> int:
    usual = LEAVES_PER_THREAD * threads_of(settings) if on_cpu() else ACCELERATOR_LEAVES
    return settings.leaf_batch or usual


def node_bytes(game: Game, settings: Settings) -> int:
    return bytes_per_node(game, Selection.of(settings).extras._replace(twins=True))


class Searcher:
    """Follows whatever positions it is given, and reuses its tree when they continue a line."""

    def __init__(self) -> None:
        self._tree: Tree | None = None
        self._shape: tuple[Game, int, Extras] | None = None
        self._known_moves = 0
        self._judge: tuple[Evaluator | None, object] = (None, None)
        self._compiled: set[object] = set()
        self._batches_per_slice = 1

    @sized_by(SIZING_SETTINGS)
    def prepare(self, position: Position, evaluator: Evaluator, settings: Settings) -> None:
        """Compile all that a search may need, so that none of it happens on the clock."""
        judge, rule = blended(evaluator, settings), Selection.of(settings)
        shape, leaf_batch = _tree_shape(position.game, judge, settings), leaf_batch_of(settings)
        programs = (shape, leaf_batch, jax.tree.structure((judge, rule)))
        if programs in self._compiled and shape == self._shape:
            return
        tree, root = self._rooted(position, evaluator, settings, Control(), seed=0)
        limits = Limits(0, 1, 0)
        tree, _ = slices.run_slice(position.game, leaf_batch, tree, judge, root, rule, limits)
        self._tree = slices.make_room(tree, 0)
        jax.block_until_ready(slices.findings(self._tree, root, rule))
        self._compiled.add(programs)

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
        self.prepare(position, evaluator, settings)
        with contextlib.ExitStack() as stack:
            if isinstance(evaluator, BoardByBoard):
                stack.enter_context(evaluator.on_threads(threads_of(settings)))
            return self._search(position, evaluator, settings, control or Control(), seed)

    def _search(
        self,
        position: Position,
        evaluator: Evaluator,
        settings: Settings,
        control: Control,
        seed: int | None,
    ) -> Report:
        started = time.perf_counter()
        deadline, last_deadline = control.deadlines or deadlines_of(settings, started)
        tree, root = self._rooted(
            position, evaluator, settings, control, settings.seed if seed is None else seed
        )
        judge, rule = blended(evaluator, settings), Selection.of(settings)
        leaf_batch = leaf_batch_of(settings)
        stops_early = settings.early_stop and settings.move_select == "count"

        def run(limits: Limits) -> tuple[int, ...]:
            nonlocal tree
            tree, progress = slices.run_slice(
                position.game, leaf_batch, tree, judge, root, rule, limits
            )
            return tuple(map(int, jax.device_get(progress)))

        def report() -> Report:
            found = jax.device_get(slices.findings(tree, root, rule))
            seconds = time.perf_counter() - started
            return report_of(position, found, settings.move_select, inherited, seconds)

        limits = Limits(0, settings.max_simulations, settings.max_simulations * stops_early)
        simulations, is_settled, is_full = run(limits)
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
                tree = _thinned(tree, simulations)
                if int(tree.free_count[0]) < leaf_batch:
                    break
            # The rate leaves out the time of moving the root, and one batch says too little of it.
            has_rate = simulations - inherited > leaf_batch and now - rooted > SLICE_SECONDS
            if stops_early and deadline < math.inf and has_rate:
                to_come = (simulations - inherited) * (deadline - now) / (now - rooted)
                horizon = min(settings.max_simulations, simulations + max(1, math.ceil(to_come)))
                limits = limits._replace(horizon=horizon)
            share = min(max(deadline - now, 0) / SLICE_SECONDS, 1)
            count = max(1, round(self._batches_per_slice * share))
            simulations, is_settled, is_full = run(limits._replace(batches=count))
            if not is_settled and not is_full:
                pace = count * SLICE_SECONDS / (time.perf_counter() - now)
                self._batches_per_slice = min(max(1, round(pace)), 2 * self._batches_per_slice)
        self._tree = tree
        return report()

    def _rooted(
        self,
        position: Position,
        evaluator: Evaluator,
        settings: Settings,
        control: Control,
        seed: int,
    ) -> tuple[Tree, Root]:
        """Hands the tree over: if the caller fails before it gives it back, a new one is made."""
        game = position.game
        shape = _tree_shape(game, blended(evaluator, settings), settings)
        tree, self._tree = self._tree if shape == self._shape else None, None
        if tree is None:
            check_fits(settings.max_memory, "max_memory")
            tree, self._shape = slices.plant(*shape), shape
        added = [move.action for move in position.moves[self._known_moves :][:LONGEST_KEPT_PATH]]
        path = np.array(added + [NO_ACTION] * (LONGEST_KEPT_PATH - len(added)), np.int32)
        same_judge = evaluator is self._judge[0] and blend_weights(settings) == self._judge[1]
        self._known_moves, self._judge = position.ply, (evaluator, blend_weights(settings))
        return slices.move_root(
            game,
            tree,
            path,
            position.state,
            settings.max_simulations * (settings.reuse_subtree and same_judge),
            np.isin(np.arange(game.num_actions), list(control.excluded)),
            settings.dirichlet_alpha,
            draw_log_gammas(
                np.random.default_rng(seed), settings.dirichlet_alpha, game.num_actions
            ),
            np.uint32(seed),
        )


def _tree_shape(game: Game, judge: Evaluator, settings: Settings) -> tuple[Game, int, Extras]:
    nodes = max(settings.max_memory // node_bytes(game, settings), 4 * leaf_batch_of(settings))
    # Another evaluator would be paid for the twin's lane all the same.
    twins = settings.share_transpositions and isinstance(judge, BoardByBoard)
    return game, min(nodes, MAX_NODES), Selection.of(settings).extras._replace(twins=twins)


def deadlines_of(settings: Settings, started: float) -> tuple[float, float]:
    seconds = settings.max_time or math.inf
    extension = UNSTABLE_EXTENSION if settings.extend_unstable else 1
    return started + seconds, started + extension * seconds


def _thinned(tree: Tree, simulations: int) -> Tree:
    """Free a quarter of the tree if possible, dropping the least visited branches first."""
    min_visits = 4
    while int(tree.free_count[0]) < tree.capacity // 4 and min_visits < 4 * simulations:
        tree = slices.make_room(tree, min(min_visits, MAX_NODES))
        min_visits *= 2
    return tree
