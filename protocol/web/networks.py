"""The evaluators that the page may choose for a game, by name."""

import threading
from functools import lru_cache
from pathlib import Path

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.play.book import Books, no_books
from ...engine.search.evaluators import Evaluator, PlayoutEvaluator
from ...engine.support.tensors import header_of
from ...models.catalogue import load_evaluator, network_names, shipped_books
from ...selfplay.loop import folder
from .library import Library

PLAYOUTS = "random playouts"


class Networks:
    def __init__(self, library: Library, game: Game, model: str | None) -> None:
        """`model` is the command line's choice, and so the first for that game."""
        self._library, self._loading = library, threading.Lock()
        self._chosen = {game.name: {model: model}} if model else {}

    def names(self, game: Game) -> list[str]:
        """The default comes first."""
        return list(self._sources(game))

    def known(self, name: str, game: Game) -> str:
        """That name or, if the game has no such network, its default."""
        names = self.names(game)
        return name if name in names else names[0]

    def load(self, name: str, game: Game) -> Evaluator:
        sources = self._sources(game)
        if name not in sources:
            raise InputError(f"there is no network {name} for {game.name}")
        if (source := sources[name]) is None:
            return _PLAYOUT_EVALUATOR
        with self._loading, self._library.named_errors():
            return _load(source, game, _modified(Path(source)))

    def books(self, name: str, game: Game) -> Books:
        source = self._sources(game).get(name)
        return no_books if source is None else shipped_books(source)

    def _sources(self, game: Game) -> dict[str, str | None]:
        chosen = self._chosen.get(game.name, {})
        shipped = {name: name for name in network_names(game)}
        found = {
            name: str(paths[0])
            for name, (kind, paths) in self._library.entries.items()
            if kind == "weights" and _game_of(paths[0]) in (game.name, game.family)
        }
        return {**chosen, **shipped, **found, **chosen, PLAYOUTS: None}


_PLAYOUT_EVALUATOR = PlayoutEvaluator()  # a search keeps its tree only for the very same object


@lru_cache(maxsize=16)
def _load(source: str, game: Game, _modified: int) -> Evaluator:
    return load_evaluator(source, game)


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


@lru_cache(maxsize=10_000)
def _game_of(path: Path) -> str | None:
    """From the header alone, since a run has many checkpoints."""
    header = header_of(path)
    return None if header.get("kind") == folder.FORMAT.kind else header.get("game")
