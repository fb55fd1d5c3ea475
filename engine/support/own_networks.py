"""The classes of users' own networks. As with games, only what was passed to `allow` is imported.

A weight file has the name of its class, and nothing that could lead to any code.
"""

from typing import Any

from .own_games import import_class

_allowed: list[str] = []
_registered: dict[str, Any] = {}


def allow(reference: str) -> None:
    if reference not in _allowed:
        _allowed.append(reference)


def allowed_classes() -> dict[str, Any]:
    """By their references. The first call imports them."""
    return {reference: import_class(reference, "network") for reference in _allowed}


def register_network(module: Any) -> Any:
    """Lets the weights of this Flax class load, as `--network` does."""
    _registered[module.__name__] = module
    return module


def classes_named(name: str) -> set[Any]:
    known = (*allowed_classes().values(), *_registered.values())
    return {each for each in known if getattr(each, "__name__", None) == name}
