"""SGF's brackets and escapes: text to nodes, and back. The grammar itself is sgfmill's."""

import re
from collections.abc import Iterator

from sgfmill import sgf_grammar

from ..errors import InputError
from ..support.limits import DEEPEST_SGF_NESTING, MOST_SGF_NODES

START = re.compile(r"\(\s*;")
_VALUE = r"\[[^\\\]]*+(?:\\.[^\\\]]*+)*+\]?"
_UP_TO_BRACKET = re.compile(rf"(?:[^\[()]++|{_VALUE})*+([()]?)", re.DOTALL)
# Mixed case is left to sgfmill, which reads the old AddBlack as AB.
_UP_TO_SMALL_NAME = re.compile(
    rf"((?:[^\[A-Za-z]++|{_VALUE}|[a-z]*+[A-Z][A-Za-z]*+)*+)([a-z]*+)", re.DOTALL
)

Node = dict[str, list[str]]
Branch = sgf_grammar.Coarse_game_tree


def main_lines(text: str) -> Iterator[list[Node]]:
    """Of each game in turn, so that a collection is never in memory as one tree."""
    if not (start := START.search(text)):
        raise InputError("no SGF data found")
    while start:
        end = _end_of_game(text, start.start())
        game = _UP_TO_SMALL_NAME.sub(lambda m: m[1] + m[2].upper(), text[start.start() : end])
        try:
            tree = sgf_grammar.parse_sgf_game(game.encode(errors="replace"))
        except ValueError as error:
            raise InputError(str(error)) from error
        yield [
            {name: list(map(_unescaped, values)) for name, values in node.items()}
            for node in sgf_grammar.main_sequence_iter(tree)
        ]
        start = START.search(text, end)


def branch_of(nodes: list[Node]) -> Branch:
    branch = Branch()
    branch.sequence = [
        {
            name: [sgf_grammar.escape_text(text.encode(errors="replace")) for text in values]
            for name, values in node.items()
        }
        for node in nodes
    ]
    return branch


def text_of(tree: Branch) -> str:
    return sgf_grammar.serialise_game_tree(tree).decode()


def _end_of_game(text: str, start: int) -> int:
    depth = 0
    for match in _UP_TO_BRACKET.finditer(text, start):
        depth += 1 if match[1] == "(" else -1
        if depth > DEEPEST_SGF_NESTING:
            raise InputError(
                f"it is nested too deeply: the limit is {DEEPEST_SGF_NESTING:,} levels"
            )
        if not depth or not match[1]:
            if text.count(";", start, match.end()) > MOST_SGF_NODES:
                raise InputError(f"it is too large: the limit is {MOST_SGF_NODES:,} nodes")
            return match.end()
    return len(text)


def _unescaped(value: bytes) -> str:
    return (value if value.isalnum() else sgf_grammar.text_value(value)).decode(errors="replace")
