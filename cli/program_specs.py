"""Turns a word such as `uci:stockfish,Hash=64` into an outside program."""

import itertools
import os
import re
import shlex
import shutil
from dataclasses import dataclass, replace
from typing import Any

from ..engine.errors import InputError
from ..engine.games import Game
from ..engine.play.clock import Clock
from ..engine.support.declarations import Declaration
from ..models.catalogue import SUFFIX, shipped_names
from ..models.downloads import PUBLIC_NETWORKS
from ..models.tabular import table
from ..protocol.clients.gomocup import GomocupPlayer
from ..protocol.clients.gtp import GtpPlayer
from ..protocol.clients.program import Program, ProgramPlayer
from ..protocol.clients.uci import UciPlayer, UsiPlayer

CLIENTS: dict[str, type[ProgramPlayer[Any]]] = {
    "gtp": GtpPlayer,
    "uci": UciPlayer,
    "usi": UsiPlayer,
    "gomocup": GomocupPlayer,
}
ENGINE = "engine"
WITHOUT_SEARCH = ("random", "rule-based", "expert", "lookahead")
LAST_SETTING = re.compile(r"(.*),([^,=;]+)=([^,;]*)(?<![\"'])", re.DOTALL)
# KataGo's own arguments look like settings, so a GTP program's are `COMMAND NAME=VALUE`.
GTP_SETTING = re.compile(r"name|nodes|time|clock|[\w-]+ \w[\w.]*")


@dataclass(frozen=True)
class ProgramSpec:
    name: str
    protocol: str
    program: Program

    def make(self, **changes: Any) -> ProgramPlayer[Any]:
        return CLIENTS[self.protocol](replace(self.program, **changes))


def names_program(word: str, game: Game) -> bool:
    if _prefix_of(word):
        return True
    source = split_settings(word)[0]
    is_own = source in (*WITHOUT_SEARCH, "playouts", ENGINE, *shipped_names(game))
    is_own |= source in PUBLIC_NETWORKS
    is_own |= source.endswith((SUFFIX, table.SUFFIX))
    is_own |= source.endswith(".gz") and os.path.isfile(source)  # noqa: PTH113 (as below)
    if is_own or os.path.isdir(source):  # noqa: PTH112 (a long command line is no error)
        return False
    return " " in source.strip() or shutil.which(source) is not None


def parse_program(word: str) -> ProgramSpec:
    """`PROTOCOL:PROGRAM ARGUMENTS; COMMAND; ...,NAME=VALUE,...`. No shell is involved."""
    protocol = _prefix_of(word) or "gtp"
    source, options = split_settings(word.removeprefix(f"{protocol}:"), protocol == "gtp")
    lexer = shlex.shlex(source, posix=True, punctuation_chars=";")
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.sep == "\\":
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise InputError(f"cannot read the command line {word!r}: {error}") from error
    groups = [list(g) for is_gap, g in itertools.groupby(words, ";".__eq__) if not is_gap]
    path = os.path.expanduser(groups[0][0]) if groups else ""  # noqa: PTH111 (keeps a "./")
    if not shutil.which(path):
        raise InputError(f"{word!r} is neither a network nor a program that can be run")
    name = options.pop("name", "")
    nodes = Declaration(0, "", high=10**15).convert("nodes", options.pop("nodes", 0))
    seconds = Declaration(0.0, "", high=1e6).convert("time", options.pop("time", 0))
    clock = Clock.parse(options.pop("clock")) if "clock" in options else None
    program = Program(
        (path, *groups[0][1:]),
        tuple(" ".join(" ".join(group).split()) for group in groups[1:]),
        {key: " ".join(value.split()) for key, value in options.items()},
        nodes=nodes,
        seconds=seconds,
        clock=clock,
    )
    return ProgramSpec(name or program.name, protocol, program)


def split_settings(word: str, is_gtp: bool = False) -> tuple[str, dict[str, str]]:
    source, changes = word, {}
    while last := LAST_SETTING.fullmatch(source):
        if is_gtp and not GTP_SETTING.fullmatch(last[2].strip()):
            break
        source, changes = last[1], {" ".join(last[2].split()): last[3], **changes}
    return source, changes


def _prefix_of(word: str) -> str | None:
    return next((protocol for protocol in CLIENTS if word.startswith(f"{protocol}:")), None)
