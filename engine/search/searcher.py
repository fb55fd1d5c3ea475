"""The host's side of a search: it keeps the tree between moves and watches the clock."""

import math
import time
from collections.abc import Callable
from functools import cache

import jax
import numpy as np

from ..devices import on_cpu
from ..errors import InputError
from ..games import Game
from ..position import Position
from ..settings import Settings
from . import slices
from .evaluators import Evaluator
from .puct import Puct
from .report import Candidate, Report
from .slices import NO_ACTION, Limits, Root
from .tree import Tree, bytes_per_node

SLICE_SECONDS = 0.02
LONGEST_KEPT_PATH = 4  # moves; next to nothing of a tree lies deeper below one line
MAX_NODES = 2**31 - 2

_bytes_per_node = cache(bytes_per_node)


def leaf_batch_of(settings: Settings) -> int:
    return settings.leaf_batch or (8 if on_cpu() else 64)


class Searcher:
    """Follows whatever positions it is given, and reuses its tree when they continue a line."""

    def __init__(self) -> None:
        self._tree: Tree | None = None
        self._shape: tuple[Game, int] | None = None
        self._position: Position | None = None
        self._evaluator: Evaluator | None = None
        self._compiled: set[object] = set()
        self._batches_per_slice = 1
        self._seed, self._random = None, np.random.default_rng()

    def prepare(self, position: Position, evaluator: Evaluator, settings: Settings) -> None:
        """Compile all that a search may need, so that none of it happens on the clock."""
        shape = (position.game, self._capacity(position.game, settings))
        programs = (shape, leaf_batch_of(settings), jax.tree.structure(evaluator))
        if programs in self._compiled:
            return
        tree, root = self._rooted(position, evaluator, settings, seed=0)
        limits, puct = Limits(0, 1, 0), Puct.of(settings)
        tree, _ = slices.run_slice(
            position.game, leaf_batch_of(settings), tree, evaluator, root, puct, limits
        )
        self._tree = slices.make_room(tree, 0)
        jax.block_until_ready(slices.findings(self._tree, root))
        self._compiled.add(programs)

    def search(
        self,
        position: Position,
        evaluator: Evaluator,
        settings: Settings,
        interrupted: Callable[[], bool] = lambda: False,
    ) -> Report:
        if position.is_over:
            raise InputError("the game is over")
        self.prepare(position, evaluator, settings)
        started = time.perf_counter()
        deadline = started + (settings.max_time or math.inf)
        tree, root = self._rooted(position, evaluator, settings, self._next_seed(settings))
        leaf_batch, puct = leaf_batch_of(settings), Puct.of(settings)
        inherited = None
        # The first slice runs no batch: it only reports what the kept tree holds.
        limits = Limits(0, settings.max_simulations, settings.max_simulations * settings.early_stop)
        while True:
            slice_started = time.perf_counter()
            tree, progress = slices.run_slice(
                position.game, leaf_batch, tree, evaluator, root, puct, limits
            )
            simulations, is_settled, is_full = map(int, jax.device_get(progress))
            inherited = simulations if inherited is None else inherited
            now = time.perf_counter()
            if is_settled or (simulations and (now >= deadline or interrupted())):
                break
            if is_full:
                tree = _thinned(tree, simulations)
                if int(tree.free_count[0]) < leaf_batch:
                    break
            elif limits.batches:
                pace = min(SLICE_SECONDS, max(deadline - now, 0)) / (now - slice_started)
                self._batches_per_slice = max(1, round(limits.batches * min(pace, 2)))
            limits = limits._replace(batches=self._batches_per_slice)
            # The rate of the first few slices says too little to stop on.
            if settings.early_stop and deadline < math.inf and now - started > SLICE_SECONDS:
                to_come = (simulations - inherited) * (deadline - now) / (now - started)
                horizon = min(settings.max_simulations, simulations + max(1, math.ceil(to_come)))
                limits = limits._replace(horizon=horizon)
        self._tree = tree
        return _report(position, tree, root, inherited, started)

    def choose(self, report: Report, settings: Settings) -> int:
        """The best move or, early in the game and if asked for, one sampled by visits."""
        if len(report.position.moves) >= settings.sampled_moves:
            return report.best.action
        shares = np.array([candidate.share for candidate in report.candidates])
        return report.candidates[self._random.choice(len(shares), p=shares / shares.sum())].action

    def _next_seed(self, settings: Settings) -> int:
        if settings.seed != self._seed:
            self._seed, self._random = settings.seed, np.random.default_rng(settings.seed)
        return int(self._random.integers(2**32))

    @staticmethod
    def _capacity(game: Game, settings: Settings) -> int:
        nodes = settings.max_memory // _bytes_per_node(game)
        return min(max(nodes, 4 * leaf_batch_of(settings)), MAX_NODES)

    def _rooted(
        self, position: Position, evaluator: Evaluator, settings: Settings, seed: int
    ) -> tuple[Tree, Root]:
        """Hands the tree over: if the caller fails before it gives it back, a new one is made."""
        shape = (position.game, self._capacity(position.game, settings))
        tree, self._tree = self._tree if shape == self._shape else None, None
        if tree is None:
            tree, self._shape = slices.plant(*shape), shape
        known = len(self._position.moves) if self._position else 0
        added = [move.action for move in position.moves[known : known + LONGEST_KEPT_PATH]]
        path = np.array(added + [NO_ACTION] * (LONGEST_KEPT_PATH - len(added)), np.int32)
        may_keep = settings.reuse_subtree and evaluator is self._evaluator
        self._position, self._evaluator = position, evaluator
        return slices.move_root(
            position.game,
            tree,
            path,
            position.state,
            settings.max_simulations * may_keep,
            settings.dirichlet_alpha,
            np.uint32(seed),
        )


def _thinned(tree: Tree, simulations: int) -> Tree:
    """Free a quarter of the tree if possible, dropping the least visited branches first."""
    min_visits = 4
    while int(tree.free_count[0]) < tree.capacity // 4 and min_visits < 4 * simulations:
        tree = slices.make_room(tree, min(min_visits, MAX_NODES))
        min_visits *= 2
    return tree


def _report(position: Position, tree: Tree, root: Root, inherited: int, started: float) -> Report:
    edges, ranks, shares, lines, proof = jax.device_get(slices.findings(tree, root))
    is_proven = ~np.isnan(edges.proof)
    values = np.where(is_proven, np.sign(edges.proof), edges.value_sum / edges.visits.clip(1))
    candidates = tuple(
        Candidate(
            action,
            float(edges.prior[action]),
            int(edges.visits[action]),
            float(values[action]),
            float(shares[action]),
            bool(is_proven[action]),
            (action, *lines[action][lines[action] != NO_ACTION].tolist()),
        )
        for action in np.argsort(-ranks, kind="stable").tolist()
        if ranks[action] > -np.inf
    )
    value = candidates[0].value if candidates[0].visits else float(edges.node_value[0])
    return Report(
        position,
        candidates,
        value=value if np.isnan(proof) else float(np.sign(proof)),
        proof=float(proof),
        simulations=int(edges.node_visits[0]),
        inherited=inherited,
        seconds=time.perf_counter() - started,
    )
