"""One queue of leaves for a network on an accelerator, filled by any number of searches."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np

from ..compiler.compiling import compiled
from ..games import Game, State
from ..support import batches
from ..support.devices import is_on_host
from .evaluators import Evaluation, Evaluator, HostInputs, check_finite

Result = TypeVar("Result")

# A call is padded to one of these, so that few programs are compiled.
BATCH_SIZES = (16, 64, 256)
FULL_BATCH = BATCH_SIZES[-1]
MOST_SEARCHES = 64


class _Request(NamedTuple):
    game: Game
    evaluator: Evaluator
    boards: tuple[State, Any]  # with their inputs, if the host makes those
    seed: int
    answer: "Future[Evaluation]"


class Batcher:
    """While the network works on one batch, the next gathers."""

    def __init__(self) -> None:
        self.boards = self.places = 0  # evaluated, and paid for
        self._waiting: deque[_Request] = deque()
        self._arranging = threading.Lock()
        self._worker = ThreadPoolExecutor(1, "plyzero-network")

    def submit(
        self, game: Game, evaluator: Evaluator, states: State, rows: np.ndarray, seed: int
    ) -> "Future[Evaluation]":
        """Evaluates these rows of the states, of which there must be one at least."""
        boards = batches.take(jax.device_get((states, _host_inputs(game, evaluator, states))), rows)
        request = _Request(game, evaluator, boards, seed, Future())
        with self._arranging:
            self._waiting.append(request)
        self._worker.submit(self._serve)
        return request.answer

    def _serve(self) -> None:
        if not (joined := self._next_batch()):
            return
        first, lengths = joined[0], [batches.length(request.boards) for request in joined]
        try:
            boards = batches.concatenate([request.boards for request in joined])
            starts = range(0, sum(lengths), FULL_BATCH)
            calls = [
                self._call(first, batches.take(boards, slice(k, k + FULL_BATCH))) for k in starts
            ]
            found = batches.concatenate(calls)
        except Exception as error:
            for request in joined:
                request.answer.set_exception(error)
            return
        for request, length, end in zip(joined, lengths, np.cumsum(lengths), strict=True):
            request.answer.set_result(batches.take(found, slice(end - length, end)))

    def _call(self, request: _Request, boards: tuple[State, Any]) -> Evaluation:
        count = batches.length(boards)
        size = next(size for size in BATCH_SIZES if size >= count)
        self.boards, self.places = self.boards + count, self.places + size
        padded = batches.take(boards, np.arange(size) % count)
        return _evaluate(request.game, request.evaluator, *padded, np.uint32(request.seed))

    def _next_batch(self) -> list[_Request]:
        """The oldest request, and those for the same network that fit in with it."""
        joined: list[_Request] = []
        with self._arranging:
            room = FULL_BATCH
            for _ in range(len(self._waiting)):
                request = self._waiting.popleft()
                first, length = joined[0] if joined else request, batches.length(request.boards)
                is_alike = request.game == first.game and _is_same(
                    request.evaluator, first.evaluator
                )
                if request is first or (is_alike and length <= room):
                    joined.append(request)
                    room -= length
                else:
                    self._waiting.append(request)
        return joined


batcher = Batcher()


def _is_same(one: Evaluator, other: Evaluator) -> bool:
    """Each search has a copy of its own if the settings give the evaluator any numbers."""
    if one is other:
        return True
    (ours, our_shape), (theirs, their_shape) = map(jax.tree.flatten, (one, other))
    return our_shape == their_shape and all(
        a is b or (type(a) is type(b) is float and a == b)
        for a, b in zip(ours, theirs, strict=True)
    )


def evaluate(game: Game, evaluator: Evaluator, states: State) -> Evaluation:
    """Outside a search, wherever the evaluator is."""
    inputs = None if is_on_host(evaluator) else _host_inputs(game, evaluator, states)
    found = jax.device_get(_evaluate(game, evaluator, states, inputs, np.uint32(0)))
    check_finite(found._replace(logits=found.logits.max(-1)))  # -inf rules a move out
    return found


def searches_at_once(evaluator: Evaluator) -> int:
    """A CPU takes boards one by one, so it gains nothing from a second search."""
    return 1 if is_on_host(evaluator) else MOST_SEARCHES


def side_by_side(
    evaluator: Evaluator, searches: Iterable[Callable[[], Result]]
) -> Iterator[Result]:
    """The results in order, of calls that search with this evaluator and share its batches."""
    if (count := searches_at_once(evaluator)) == 1:
        yield from (search() for search in searches)
        return
    threads = ThreadPoolExecutor(count, "plyzero-search")
    try:
        yield from threads.map(lambda search: search(), searches)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _host_inputs(game: Game, evaluator: Evaluator, states: State) -> Any:
    if not isinstance(evaluator, HostInputs):
        return None
    return _inputs(game, jax.tree.map(lambda _: None, evaluator), states)


@compiled(static_argnums=0, on_host=True)
def _inputs(game: Game, without_weights: HostInputs, states: State) -> Any:
    return without_weights.inputs(game, states)


@compiled(static_argnums=0)
def _evaluate(game: Game, evaluator: Any, states: State, inputs: Any, seed: Any) -> Evaluation:
    if inputs is None:
        return evaluator(game, states, jax.random.key(seed))
    return evaluator.from_inputs(game, states, inputs)
