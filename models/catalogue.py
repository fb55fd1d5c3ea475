"""Finds networks by name: shipped and downloaded ones, weight files, and a run folder's best.

Wherever an evaluator is wanted, a tabular learner's file may stand in for a network.
"""

import gzip
import logging
import os
import zlib
from functools import partial
from pathlib import Path

from ..engine.errors import InputError
from ..engine.games import Game
from ..engine.games.tactics import Guesses
from ..engine.play.book import Book, Books, cached_book
from ..engine.search.evaluators import Evaluator, GuessEvaluator, PlayoutEvaluator
from ..engine.support.tensors import header_of
from .downloads import PUBLIC_NETWORKS, downloaded_names
from .interface import NAME_KEY, Weights, unpacked
from .katago.model import KataModel
from .lc0.model import Lc0Model
from .own.model import OwnModel
from .placement import placed
from .resnet.architecture import Architecture
from .resnet.model import Model
from .tabular.evaluator import TableEvaluator
from .tabular.table import ValueTable, is_table

log = logging.getLogger(__name__)

ARCHITECTURES: tuple[type[Weights], ...] = (Model, OwnModel, KataModel, Lc0Model)

SHIPPED_FOLDER = Path(__file__).parent / "weights"
BOOKS_FOLDER = Path(__file__).parent / "books"
SUFFIX = ".safetensors"
RECOGNISED_BYTES = 2048
BEST_OF_RUN = f"best{SUFFIX}"


def shipped_names(game: Game) -> list[str]:
    """The default network has the game's name; others add a dash and a word."""
    names = sorted(path.stem for path in SHIPPED_FOLDER.glob(f"*{SUFFIX}"))
    return [name for name in names if f"{name}-".startswith(f"{game.family}-")]


def network_names(game: Game) -> list[str]:
    """Those that are ready to load, with the shipped ones first."""
    return [*shipped_names(game), *downloaded_names(game.family)]


def find_model(name: str, game: Game) -> Path:
    if name.removesuffix(SUFFIX) in shipped_names(game) and not Path(name).is_file():
        return SHIPPED_FOLDER / (name.removesuffix(SUFFIX) + SUFFIX)
    if (public := PUBLIC_NETWORKS.get(name)) and not Path(name).exists():
        if public.game != game.family:
            raise InputError(f"{name} is a network for {public.game}, not for {game.name}")
        if not public.path.is_file():
            raise InputError(f"{name} is not on this machine yet: run `plyzero download {name}`")
        return public.path
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (never raises)
    if path.suffix == ".pb" and not (path.is_file() and Lc0Model.recognises(_start_of(path))):
        raise InputError(f"{path} is a TensorFlow network; plyzero reads its own {SUFFIX} files")
    if path.is_dir():
        if not (path / BEST_OF_RUN).is_file():
            raise InputError(f"{path} is not a run's folder: it has no {BEST_OF_RUN}")
        return path / BEST_OF_RUN
    if not path.is_file():
        shipped = ", ".join(shipped_names(game)) or "none"
        raise InputError(f"no network {name}: no such file or folder (shipped: {shipped})")
    return path


def shipped_books(name: str | None) -> Books:
    """They go with the shipped network that made them, and not with any other."""

    def book_for(game: Game) -> Book | None:
        path = BOOKS_FOLDER / f"{game.name}-{game.size_text}.json"
        is_shipped = name in (None, game.family, str(SHIPPED_FOLDER / (game.family + SUFFIX)))
        return cached_book(path) if is_shipped and path.is_file() else None

    return book_for


def architecture_of(path: Path) -> type[Weights]:
    """Told by the content. In plyzero's own header, no name means a ResNet."""
    if not (header := header_of(path)):
        start, name = _start_of(path), path.name.lower()
        by_content = (each for each in ARCHITECTURES if each.recognises(start))
        by_suffix = (each for each in ARCHITECTURES if name.endswith(each.suffixes))
        if found := next(by_content, None) or next(by_suffix, None):
            return found
        if not name.endswith(SUFFIX):
            kinds = " or ".join(each.name for each in ARCHITECTURES if each.suffixes)
            raise InputError(
                f"{path} is damaged, or is not a plyzero weights file or a network of {kinds}"
            )
    name = header.get(NAME_KEY, Model.name)
    for architecture in ARCHITECTURES:
        if name == architecture.name:
            return architecture
    raise InputError(f"{path} holds a network of an unknown kind, {name!r:.40}; upgrade plyzero")


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return unpacked(file).read(RECOGNISED_BYTES)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        return b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


def load_weights(name: str, game: Game) -> Weights:
    path = find_model(name, game)
    return architecture_of(path).load(path, game)


def load_model(name: str | None, game: Game) -> Model:
    """One that can be trained. None names the shipped one or, with a warning, an untrained one."""
    if not name and game.family not in shipped_names(game):
        log.warning(f"no network ships for {game.name}, so an untrained one is used")
        return Model.random(game, Architecture())
    path = find_model(name or game.family, game)
    if not issubclass(architecture := architecture_of(path), Model):
        raise InputError(
            f"{path} is a {architecture.name} network; this needs one of plyzero's own"
        )
    return architecture.load(path, game)


def load_evaluator(name: str | None, game: Game, device: str = "auto") -> Evaluator:
    """None names the game's shipped network or, with a warning, playouts or the game's guess."""
    if name and is_table(path := find_model(name, game)):
        return TableEvaluator.of(ValueTable.load(path, game))
    if name or game.family in shipped_names(game):
        path = find_model(name or game.family, game)
        make = partial(load_weights(str(path), game).evaluator, probes=True)
        return placed(make, game, device, path.stat().st_size)
    if isinstance(game, Guesses):
        log.warning(f"no network ships for {game.name}, so the search only counts material")
        return GuessEvaluator()
    log.warning(f"no network ships for {game.name}, so the search uses random playouts")
    return PlayoutEvaluator()
