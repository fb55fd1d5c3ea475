"""Outside programs that say what a test tells them to."""

import itertools
import json
import shlex
import sys

from . import ROOT

MANNERS = {
    "gtp": {"": "=\n"},
    "uci": {
        "uci$": "option name MultiPV type spin default 1 min 1 max 9\nuciok",
        "isready": "readyok",
    },
    "usi": {"usi$": "usiok", "isready": "readyok"},
    "gomocup": {"(RECT)?START": "OK"},
}
_numbers = itertools.count()


class Script:
    def __init__(self, folder, protocol, rules):
        path = folder / f"script-{next(_numbers)}.json"
        path.write_text(json.dumps([*rules.items(), *MANNERS[protocol].items()]))
        self._log = path.with_suffix(".log")
        command = [sys.executable, ROOT / "tests/support/scripted_program.py", path, self._log]
        self.word = f"{protocol}:{shlex.join(map(str, command))}"

    def heard(self, *starts):
        return [line for line in self._log.read_text().splitlines() if line.startswith(starts)]
