"""One way to make and call a user's module, whether it is of `flax.linen` or of `flax.nnx`.

Its variables are nested dictionaries: the learned ones under LEARNED, and beside them statistics
such as a batch normalisation's.
"""

import inspect
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from jax import Array

from ...engine.errors import InputError
from ...engine.games.core import Observation
from ...engine.support.tensors import UnusableError
from ..layers import Params

LEARNED, STATISTICS = "params", "statistics"


def check_is_module(kind: Any) -> None:
    from flax import linen

    if not (inspect.isclass(kind) and (issubclass(kind, linen.Module) or _is_nnx(kind))):
        name = getattr(kind, "__name__", type(kind).__name__)
        raise UnusableError(f"{name} is not a subclass of flax.linen.Module or flax.nnx.Module")


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function).parameters)


def built(kind: type, offered: dict[str, Any], key: Array) -> Any:
    """With those of the `offered` values that it asks for."""
    if _is_nnx(kind):
        from flax import nnx

        offered = offered | {"rngs": nnx.Rngs(key)}
    return kind(**_asked(kind.__init__, offered))


def initial_variables(module: Any, seen: Observation, key: Array) -> Params:
    from flax import linen

    if _is_nnx(type(module)):
        return _nnx_variables(module)
    return linen.meta.unbox(module.init(key, seen.planes, **_arguments(module, seen, False)))


def applied(
    module: Any, variables: Params, seen: Observation, key: Array, train: bool
) -> tuple[Any, Params]:
    """Its outputs, and its statistics afterwards."""
    arguments, statistics = _arguments(module, seen, train), variables.keys() - {LEARNED}
    if _is_nnx(type(module)):
        _set_nnx_variables(module, variables)
        module.train() if train else module.eval()
        outputs = module(seen.planes, **arguments)
        after = _nnx_variables(module)
    else:
        given = {"mutable": sorted(statistics), "rngs": key} | arguments
        outputs, after = module.apply(variables, seen.planes, **given)
    return outputs, {name: after[name] for name in statistics}


@contextmanager
def blamed_on(kind: type) -> Iterator[None]:
    """Whatever goes wrong in a user's code is bad input, and is shown with its line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        own = [(f, line) for f, line in frames if f.f_globals.get("__name__") == kind.__module__]
        place = f" ({own[-1][0].f_code.co_filename}, line {own[-1][1]})" if own else ""
        cause = f"{type(error).__name__}: {str(error).strip()}"
        raise UnusableError(f"the network {kind.__name__} failed{place}: {cause}") from error


def _is_nnx(kind: type) -> bool:
    """Without its import, which a Linen module need not wait for."""
    return any(base.__module__ == "flax.nnx.module" for base in kind.__mro__)


def _asked(function: Callable[..., Any], offered: dict[str, Any]) -> dict[str, Any]:
    return {name: offered[name] for name in parameters_of(function) if name in offered}


def _arguments(module: Any, seen: Observation, train: bool) -> dict[str, Any]:
    offered = {"scalars": seen.scalars} | dict.fromkeys(("train", "training", "is_training"), train)
    return _asked(type(module).__call__, offered)


def _nnx_places(module: Any) -> dict[tuple[str, ...], tuple[Any, Any]]:
    """By the path under which each variable is stored: its path in the module, and itself."""
    from flax import nnx

    kept = nnx.to_flat_state(nnx.state(module, nnx.Not(nnx.RngState)))
    return {
        (LEARNED if isinstance(each, nnx.Param) else STATISTICS, *map(str, path)): (path, each)
        for path, each in kept
    }


def _nnx_variables(module: Any) -> Params:
    from flax.traverse_util import unflatten_dict

    return unflatten_dict({path: each[...] for path, (_, each) in _nnx_places(module).items()})


def _set_nnx_variables(module: Any, variables: Params) -> None:
    from flax import nnx
    from flax.traverse_util import flatten_dict, unflatten_dict

    arrays: Any = flatten_dict(variables)
    places = _nnx_places(module).items()
    nnx.update(module, unflatten_dict({inner: arrays[path] for path, (inner, _) in places}))
