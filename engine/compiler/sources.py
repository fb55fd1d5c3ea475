"""Digests of our own source, so that an edit outdates only the programs that it can change."""

import ast
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from importlib.util import resolve_name
from pathlib import Path

from ..support import cache

TRACED_FOLDERS = ("engine", "models", "selfplay")
PACKAGE_FILE = ".__init__"

# For each name that a module imports: its own word for it, where it comes from, and the name there.
Imports = list[tuple[str, str, str]]


class Sources:
    """Read at once, since an upgrade may replace the files while this process runs on."""

    def __init__(self, root: Path) -> None:
        paths = sorted(path for top in TRACED_FOLDERS for path in (root / top).rglob("*.py"))
        self._texts = {
            ".".join(("plyzero", *path.relative_to(root).with_suffix("").parts)): path.read_bytes()
            for path in paths
        }
        self._digests = {name: cache.checksum(text) for name, text in self._texts.items()}
        self.digest = cache.digest(self._digests)

    def covers(self, module: str) -> bool:
        return module.startswith("plyzero.")

    def digest_of(self, modules: Iterable[str]) -> str:
        """Of these and all that they import, however indirectly."""
        reached: set[tuple[str, str | None]] = set()
        waiting: list[tuple[str, str | None]] = [(module, None) for module in modules]
        while waiting:
            if (wanted := waiting.pop()) not in reached:
                reached.add(wanted)
                waiting += self._needed_for(*wanted)
        files = {self._file_of(module) for module, _ in reached} & self._digests.keys()
        return cache.digest([(file, self._digests[file]) for file in sorted(files)])

    def _needed_for(self, module: str, name: str | None) -> Sequence[tuple[str, str | None]]:
        if name is None:
            return [(origin, word) for _, origin, word in self._imports_of(module)]
        if self._file_of(inner := f"{module}.{name}") in self._texts:
            return [(inner, None)]
        # A name that is only passed on, as by the registry of games, does not need its neighbours.
        passed_on = [
            (origin, word) for own, origin, word in self._imports_of(module) if own == name
        ]
        is_package = module not in self._texts
        return passed_on if is_package and passed_on else [(module, None)]

    def _file_of(self, module: str) -> str:
        return module if module in self._texts else module + PACKAGE_FILE

    def _imports_of(self, module: str) -> Imports:
        return self._imports.get(self._file_of(module), [])

    @cached_property
    def _imports(self) -> dict[str, Imports]:
        """From the cache, since parsing every file takes half a second."""
        if not (found := cache.read(self.digest)):
            parsed = {name: list(_parsed(name, text)) for name, text in self._texts.items()}
            cache.write(self.digest, found := json.dumps(parsed).encode())
        return json.loads(found)


def _parsed(file: str, text: bytes) -> Iterator[tuple[str, str, str]]:
    """Our modules import each other only relatively."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom) and node.level:
            origin = resolve_name("." * node.level + (node.module or ""), file.rpartition(".")[0])
            yield from ((alias.asname or alias.name, origin, alias.name) for alias in node.names)


OURS = Sources(Path(__file__).parents[2])
