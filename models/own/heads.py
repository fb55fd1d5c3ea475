"""What a user's network must give, and what that means. Everything here is checked in tracing."""

import re
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from ...engine.games import Game, State
from ...engine.search.evaluators import Evaluation
from ...engine.support.tensors import UnusableError
from ..layers import Arrays

HEADS = ("policy", "value", "q", "ownership")
Shape = tuple[int, ...]


def policy_size(game: Game, rows: int, columns: int) -> int:
    """The outputs that `Game.per_action` takes. In most games there is one for each action."""
    return rows * columns * game.encoding.output_planes + game.encoding.extra_actions


def by_name(owner: str, outputs: Any) -> Arrays:
    if isinstance(outputs, tuple) and hasattr(outputs, "_asdict"):
        outputs = outputs._asdict()  # pyright: ignore[reportAttributeAccessIssue]
    elif isinstance(outputs, tuple | list) and len(outputs) == 2:
        outputs = dict(zip(HEADS, outputs, strict=False))
    if not isinstance(outputs, Mapping):
        raise UnusableError(
            f"{owner} must return (policy, value) or a dict of heads, not {_described(outputs)}"
        )
    if missing := [name for name in HEADS[:2] if name not in outputs]:
        heads = ", ".join(map(str, outputs))
        raise UnusableError(f"{owner} returns no {missing[0]!r}; its heads are: {heads}")
    return dict(outputs)


def evaluation_of(
    owner: str, game: Game, states: State, outputs: Arrays, board: Shape
) -> Evaluation:
    """`board` is the batch, rows and columns of the observation."""
    (count, rows, columns), encoding = board, game.encoding
    size, planes = policy_size(game, rows, columns), (*board, encoding.output_planes)

    def head(name: str, *shapes: Shape) -> Array:
        return _checked(f"{owner}'s {name!r} on {game.size_text}", outputs[name], shapes)

    def per_action(name: str) -> Array:
        flat = head(name, (count, size), *[planes] * (not encoding.extra_actions))
        cells, extras = jnp.split(flat.reshape(count, size), [size - encoding.extra_actions], 1)
        return jax.vmap(game.per_action)(states, cells.reshape(planes), extras)

    found = Evaluation(per_action("policy"), head("value", (count,), (count, 1)).reshape(count))
    if "q" in outputs:
        found = found._replace(action_values=per_action("q"))
    if "ownership" in outputs:
        if not encoding.ownership:
            raise UnusableError(f"{owner} has the head 'ownership', but {game.name} has none")
        owners = head("ownership", (count, rows * columns), board, (*board, 1))
        found = found._replace(ownership=owners.reshape(count, -1))
    return found


def checked_terms(owner: str, terms: Any, count: int) -> Arrays:
    """The means of what `loss_terms` gave, under the names of their figures."""
    source = f"{owner}.loss_terms"
    if not isinstance(terms, Mapping):
        raise UnusableError(f"{source} must return a dict of terms, not {_described(terms)}")
    for name in terms:
        if name in HEADS or not re.fullmatch(r"[A-Za-z]\w*", name if isinstance(name, str) else ""):
            raise UnusableError(
                f"{source} cannot call a term {name!r}: use one word, but not {', '.join(HEADS)}"
            )
    return {
        f"{name}_loss": _checked(f"the term {name!r} of {source}", term, ((count,), ())).mean()
        for name, term in terms.items()
    }


def _checked(name: str, array: Any, shapes: tuple[Shape, ...]) -> Array:
    is_float = isinstance(array, jax.Array) and jnp.issubdtype(array.dtype, jnp.floating)
    if not is_float or array.shape not in shapes:
        wanted = " or ".join(str(list(shape)) for shape in shapes)
        raise UnusableError(
            f"{name} must be floats of shape {wanted} for a batch of {shapes[0][0]},"
            f" not {_described(array)}"
        )
    return array.astype(jnp.float32)


def _described(value: Any) -> str:
    if isinstance(value, jax.Array):
        return f"{value.dtype} of shape {list(value.shape)}"
    return f"a {type(value).__name__}" + (f" of {len(value)}" if isinstance(value, tuple) else "")
