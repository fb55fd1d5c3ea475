"""What a caller hands to `mcts`: checked while it is traced, before anything compiles."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.core import Tracer
from jax.sharding import PartitionSpec

from ..errors import InputError
from ..games import Game, State
from .evaluators import Evaluate, Evaluator, FunctionEvaluator
from .tree import Tree

Results = TypeVar("Results")


def check_counts(**counts: Any) -> None:
    for name, count in counts.items():
        if isinstance(count, jax.Array):
            raise InputError(f"{name} decides shapes, so it must be a static Python integer")
        if not isinstance(count, int | np.integer) or count < 1:
            raise InputError(f"{name} must be a whole number from 1, not {count!r}")


def check_root(root: Any, *kinds: type) -> None:
    if not isinstance(root, kinds):
        names = " or ".join(f"{kind.__name__}()" for kind in kinds)
        raise InputError(f"root must be {names}, not {root!r}")
    check_counts(candidates=getattr(root, "candidates", 1))


def checked_roots(game: Game, roots: State | Tree, simulations: int) -> State | Tree:
    if not isinstance(roots, Tree):
        return checked_states(game, roots)
    _check_forms(game, roots.states, roots.parent.shape)
    if (capacity := roots.capacity - 1) <= simulations:
        raise InputError(
            f"{simulations} simulations need trees of a greater capacity than that, not {capacity}"
        )
    return roots


def checked_states(game: Game, states: State, count: int | None = None) -> State:
    if not isinstance(game, Game):
        raise InputError(f"game must be what make_game gives, not {type(game).__name__}")
    states = jax.tree.map(jnp.asarray, game.imported(states))
    shapes = [np.shape(leaf) for leaf in jax.tree.leaves(states)]
    _check_forms(game, states, (count or next((shape[0] for shape in shapes if shape), 1),))
    if not shapes[0][0]:
        raise InputError("the batch of states is empty")
    return states


def _check_forms(game: Game, states: State, leading: tuple[int, ...]) -> None:
    one = _form_of(game)
    if jax.tree.structure(states) != jax.tree.structure(one):
        kind = type(states)
        raise InputError(f"{kind.__module__}.{kind.__name__} is not a state of {game.name}")
    for (path, due), given in zip(
        jax.tree.leaves_with_path(one), jax.tree.leaves(states), strict=True
    ):
        if (given.shape, given.dtype) != ((*leading, *due.shape), due.dtype):
            raise InputError(
                f"states{jax.tree_util.keystr(path)} of {game.name} {game.size_text} must"
                f" be {due.dtype}{['batch', *due.shape]}, not {_text(given)}".replace("'", "")
            )


@cache
def _form_of(game: Game) -> State:
    return jax.eval_shape(game.start)


def checked_evaluator(game: Game, evaluate: Evaluate | None, params: Any) -> Evaluator:
    if evaluate is None and callable(params):
        return cast(Evaluator, params)
    if not callable(evaluate):
        raise InputError(
            "evaluate must be a function of (params, states), or None with what load_evaluator"
            " gives as params"
        )
    fixed = jax.tree.map(lambda a: jax.lax.stop_gradient(a) if isinstance(a, Tracer) else a, params)
    return FunctionEvaluator(fixed, evaluate)


def checked_keys(key: Any, count: int) -> Array:
    """One for each tree."""
    dtype = getattr(key, "dtype", None)
    if dtype == np.uint32 and key.shape[-1:] == (2,):
        key = jax.random.wrap_key_data(key)
    elif dtype is None or not jnp.issubdtype(dtype, jax.dtypes.prng_key):
        raise InputError(f"key must come from jax.random.key, not be {_text(key)}")
    if key.shape not in ((), (count,)):
        raise InputError(f"key must be one key or {count}, one for each tree, not {_text(key)}")
    return key if key.shape else jax.random.split(key, count)


def checked_flags(count: int, **flags: Any) -> list[Array]:
    for name, flag in flags.items():
        if np.shape(flag) not in ((), (count,)) or jnp.result_type(flag) != np.bool_:
            raise InputError(f"{name} must be a bool or bool[{count}], not {_text(flag)}")
    return [flag if np.ndim(flag) else jnp.full(count, flag) for flag in flags.values()]


def checked_actions(trees: Tree, actions: Any) -> Array:
    if not isinstance(trees, Tree):
        raise InputError(f"trees must come from new_trees or search, not be {_text(trees)}")
    actions = jnp.asarray(actions)
    if actions.shape != trees.root.shape or not jnp.issubdtype(actions.dtype, jnp.integer):
        raise InputError(f"actions must be int32[{len(trees.root)}], not {_text(actions)}")
    return actions.astype(jnp.int32)


def _text(value: Any) -> str:
    if hasattr(value, "dtype"):
        return f"{value.dtype}{list(value.shape)}"
    return type(value).__name__


def on_each_shard(
    function: Callable[..., Results], shared: tuple[Any, ...], batched: tuple[Any, ...]
) -> Results:
    """`function(*shared, *batched)`. Where their types say that the batch is spread over devices,
    each device takes its own trees."""
    layouts = (jax.typeof(leaf).sharding for leaf in jax.tree.leaves(batched))
    layout = next((each for each in layouts if each.spec and each.spec[0]), None)
    if layout is None:
        return _unchecked(function, *shared, *batched)
    split, whole = PartitionSpec(layout.spec[0]), PartitionSpec()
    specs = (whole,) * len(shared) + (split,) * len(batched)
    given = [
        jax.reshard(each, layout.update(spec=spec))
        for each, spec in zip((*shared, *batched), specs, strict=True)
    ]
    return jax.shard_map(
        function, mesh=layout.mesh, in_specs=specs, out_specs=split, check_vma=False
    )(*given)


def _unchecked(function: Callable[..., Results], *given: Any) -> Results:
    """In a caller's `shard_map`, JAX refuses a loop that begins with constants and goes on with
    what differs between devices, as ours and most games' do. An inner one turns that check off."""

    def varying(leaf: Any) -> frozenset[Any]:
        return jax.typeof(leaf).manual_axis_type.varying

    if not (axes := frozenset().union(*map(varying, jax.tree.leaves(given)))):
        return function(*given)
    whole = PartitionSpec()
    results = jax.shard_map(function, in_specs=whole, out_specs=whole, check_vma=False)(*given)
    return jax.tree.map(
        lambda leaf: jax.lax.pcast(leaf, tuple(axes - varying(leaf)), to="varying"), results
    )
