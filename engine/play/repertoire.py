"""Which opening book is in use, and what it says of a move."""

import os
import random
from pathlib import Path

import numpy as np

from ..games import Game
from ..settings import Settings
from .book import Book, Books, cached_book, no_books
from .levels import draw_seed
from .task import Task


class Repertoire:
    """A book says nothing where moves are banned."""

    def __init__(self, random: np.random.Generator) -> None:
        self.shipped: Books = no_books  # that go with the evaluator
        self._random = random

    def book(self, game: Game, settings: Settings) -> Book | None:
        return self.shipped(game) if settings.book == "auto" else check_book(settings)

    def value(self, task: Task) -> float | None:
        """For the side to move."""
        return book.value_of(task.position) if (book := self._book_for(task)) else None

    def even_move(self, task: Task) -> int | None:
        book = self._book_for(task)
        return book.even_opening(task.position, self._lots()) if book else None

    def best_move(self, task: Task) -> int | None:
        """The shipped books are too shallow for more than an opening rule's decisions."""
        plays_on = task.settings.book != "auto" and task.settings.is_full_strength
        book = self._book_for(task) if plays_on else None
        return book.best_move(task.position, self._lots()) if book else None

    def _book_for(self, task: Task) -> Book | None:
        return None if task.control.has_bans else self.book(task.position.game, task.settings)

    def _lots(self) -> random.Random:
        return random.Random(draw_seed(self._random))


def check_book(settings: Settings) -> Book | None:
    """The book that the settings name, if they do. Raises InputError."""
    is_named = settings.book not in ("auto", "none")
    return cached_book(Path(os.path.expanduser(settings.book))) if is_named else None  # noqa: PTH111
