"""What a review has found so far, on disk, so that one that was stopped can go on."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import starmap
from pathlib import Path
from typing import Any

import jax
import numpy as np

from ..support.files import append_whole, exclusive_file, read_bytes, write_atomically
from .costs import Finding


class Journal:
    """A line for each position, in order, and another for each second look."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.findings: list[Finding] = []
        if path.exists():
            with suppress(ValueError, TypeError):  # a crash may have cut the last line short
                for place, rate, line, *rest in map(json.loads, read_bytes(path).splitlines()):
                    self.findings[place : place + 1] = [Finding(float(rate), tuple(line), *rest)]
            write_atomically(path, "".join(starmap(_line_of, enumerate(self.findings))))

    def put(self, place: int, finding: Finding) -> None:
        """After the others, or in place of one."""
        append_whole(self._path, _line_of(place, finding))
        self.findings[place : place + 1] = [finding]


@contextmanager
def journal_in(folder: Path, terms: object, arrays: Any) -> Iterator[Journal]:
    """The findings depend on nothing but the terms and the pytree of arrays. The file goes once
    the block has succeeded."""
    key = hashlib.blake2b(repr(terms).encode(), digest_size=8)
    for array in jax.tree.leaves(arrays):
        key.update(np.asarray(array).tobytes())
    with exclusive_file(path := folder / f".review-{key.hexdigest()}.jsonl"):
        yield Journal(path)
        path.unlink(missing_ok=True)


def _line_of(place: int, finding: Finding) -> str:
    return json.dumps([place, *finding], default=np.generic.item) + "\n"
