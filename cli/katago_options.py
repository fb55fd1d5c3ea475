"""KataGo's command line, which `plyzero gtp` and `plyzero analysis` take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from ..engine.runtime import prefer_device
from ..protocol.katago_config import Configuration, name_once, read_keys
from . import options

SIDE_KEYS = ("defaultBoardXSize", "defaultBoardYSize")
OPTIONS = (
    click.option("-model", "--model", metavar="NAME|PATH", help="Ours, KataGo's or KataHex's."),
    click.option("-config", "--config", multiple=True, type=options.FILE, help="KataGo's .cfg."),
    click.option(
        "-override-config",
        "--override-config",
        multiple=True,
        metavar="KEY=VALUE,...",
        help="KataGo's keys, or our own settings.",
    ),
    click.option(
        "-human-model",
        "--human-model",
        metavar="PATH",
        help="KataGo's network that imitates people.",
    ),
    options.game_option(None, "The game.  [default: the network's]"),
    options.network,
    options.device,
)


class Launch(NamedTuple):
    game: str | None
    model: str | None
    configuration: Configuration
    size: str | None
    komi: str | None
    human_model: str | None


def katago_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(OPTIONS):
        function = option(function)
    return function


def launch_of(
    model: str | None,
    config: tuple[Path, ...],
    override_config: tuple[str, ...],
    human_model: str | None,
    game: str | None,
) -> Launch:
    keys = read_keys(config, override_config)
    named, size, komi = (keys.pop(k, None) for k in ("game", "defaultBoardSize", "defaultKomi"))
    if keys.keys() >= set(SIDE_KEYS):
        size = "x".join(map(keys.pop, SIDE_KEYS))
    configuration = Configuration().updated(keys)
    name_once(configuration.unused)
    prefer_device(configuration.changes.get("device", "auto"))
    return Launch(game or named or _game_of(model), model, configuration, size, komi, human_model)


def _game_of(model: str | None) -> str | None:
    """Only its name tells KataHex's file from KataGo's."""
    if not model:
        return None
    path = Path(model).expanduser()
    if path.suffix.lower() in (".gz", ".bin", ".txt"):
        return "hex" if "hex" in path.name.lower() else "go"
    from ..engine.support.tensors import header_of  # it imports NumPy

    header = header_of(path / "best.safetensors" if path.is_dir() else path)
    return str(header.get("game", "hex")) if path.exists() or path.suffix else model
