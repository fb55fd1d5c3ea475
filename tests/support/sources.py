"""Lets programs of the tests' own games and evaluators come from the cache without tracing.

A class inside a function is still traced at every run, as a user's own game is.
"""

import sys
from functools import cache
from pathlib import Path

from plyzero.engine.compiler.sources import Sources
from plyzero.engine.support.cache import checksum, digest

from . import ROOT

TESTS = ROOT / "tests"
SHARED = [*TESTS.glob("support/*.py"), *TESTS.glob("stored/**/*.py")]


class WithTests(Sources):
    def __init__(self):
        super().__init__(ROOT)

    def covers(self, module):
        return super().covers(module) or bool(file_among_tests(module))

    def digest_of(self, modules):
        if not (files := {*filter(None, map(file_among_tests, modules))}):
            return super().digest_of(modules)
        return digest(self.digest, [checksum_of(path) for path in sorted({*files, *SHARED})])


def file_among_tests(module):
    path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    return path if path.is_relative_to(TESTS) else None


@cache
def checksum_of(path):
    return checksum(path.read_bytes())
