"""SGF's brackets: text to nodes, and back."""

import re
from collections.abc import Iterator

from ..errors import InputError
from ..support.limits import DEEPEST_SGF_NESTING, MOST_SGF_NODES
from .node import Node

_ESCAPED = r"[^\\\]]*+(?:\\.[^\\\]]*+)*+"
# Some servers escape nothing, and write PB[name [bot]].
_UNESCAPED = r"(?:[^\[\]]++|\[[^\[\]]*+\](?=[^\[]*?\]))*+\]*"
_NEXT = r"\s*+(?:[\[;()]|[A-Za-z]++\s*+\[|\Z)"
_BARE_MOVE = re.compile(r";([BW])\[(\w*+)\]")
_TOKEN = re.compile(
    rf"\s*+(?:((?:;[BW]\[\w*+\]\s*+(?=[;()]))++)|([;()])"  # most nodes are bare moves
    rf"|([A-Za-z]*+)\s*+\[(?:({_ESCAPED})|({_UNESCAPED}))\](?={_NEXT}))",
    re.DOTALL,
)
_ROOT_NAME = r"(?i:GM|FF|SZ)\s*+\["
# A root may lack its semicolon, if it begins a line or has several properties.
START = re.compile(
    r"\((?:\s*+;|(?<![^\n)]\()(?=\s*+[A-Za-z]++\[)|(?=\s*+[A-Z]{2}\[[^\]\n]{0,99}\]\s*+[A-Z;]))"
)
NEW_GAME = re.compile(rf"\(\s*+;?(?:\s*+[A-Za-z]*+\[[^\]]{{0,999}}\]){{0,30}}?\s*+{_ROOT_NAME}")
# A value whose closing bracket a wrong character set has joined to a character, or escaped.
RUNS_ON = re.compile(r"[^\0-\x7f](?:\\\])?(?:[\s;()]*+[A-Z]{1,2}\[|\)[\s)]*+\Z)", re.ASCII)
LINE_WIDTH = 79


class _BrokenError(InputError):
    def __init__(self, cause: str, place: int) -> None:
        super().__init__(cause)
        self.place = place


def roots(text: str) -> Iterator[tuple[Node, str] | InputError]:
    """Each game's root with its text, or what is wrong with it. One at a time, so that a
    collection is never in memory as trees."""
    if not (start := START.search(text)):
        raise InputError("no SGF data found")
    damaged_until = 0
    while start:
        # A game that lacks its end has swallowed those after it, which are read again one by one.
        is_bounded = start.start() < damaged_until
        following = NEW_GAME.search(text, start.end()) if is_bounded else None
        try:
            root, end = _parsed(text, start.start(), following.start() if following else len(text))
        except _BrokenError as error:
            yield error
            start = NEW_GAME.search(text, start.start() + 1)
            damaged_until = max(damaged_until, error.place, start.end() if start else 0)
        else:
            yield root, text[start.start() : end]
            start = START.search(text, end)


def _parsed(text: str, place: int, end: int) -> tuple[Node, int]:
    above = node = Node()
    forks: list[Node] = []
    values: list[str] | None = None
    count, match = 0, _TOKEN.match
    while token := match(text, place, end):
        place = token.end()
        moves, mark, name, value, unescaped = token.groups()
        if moves:
            _check_size(count := count + moves.count(";"), place)
            for letter, point in _BARE_MOVE.findall(moves):
                node = Node(node, {letter: [point]})
        elif mark == "(":
            forks.append(node)
            if len(forks) > DEEPEST_SGF_NESTING:
                cause = f"it is nested too deeply: the limit is {DEEPEST_SGF_NESTING:,} levels"
                raise _BrokenError(cause, place)
        elif mark == ")":
            node = forks.pop()
            if not forks:
                return _only_child(above, place), place
        elif mark or (name and node is forks[-1]):  # the first node's semicolon may be missing
            node = Node(node)
            _check_size(count := count + 1, place)
        if moves or mark:
            values = None
            continue
        if name:
            if not name.isupper():  # old files write AddBlack for AB
                name = "".join(filter(str.isupper, name)) or name.upper()
            if name in ("B", "W") and node.has_turn:
                node = Node(node)
            values = node.properties.setdefault(name, [])
        if values is None:
            raise _BrokenError("unexpected value, which belongs to no property", place)
        values.append(re.sub(r"[\\\]]", r"\\\g<0>", unescaped) if value is None else value)
    rest = text[place : min(end, place + LINE_WIDTH)]
    if len(rest) < LINE_WIDTH and ")" not in rest:
        raise _BrokenError("unexpected end of SGF data", place)
    raise _BrokenError(f"unexpected text {rest.strip()[:30]!r}", place)


def _check_size(nodes: int, place: int) -> None:
    if nodes > MOST_SGF_NODES:
        raise _BrokenError(f"it is too large: the limit is {MOST_SGF_NODES:,} nodes", place)


def _only_child(above: Node, place: int) -> Node:
    if len(above.children) != 1:
        raise _BrokenError("it has no root node", place)
    above.children[0].parent = None
    return above.children[0]


def text_of(root: Node) -> str:
    lines, line = [], ""
    for piece in _pieces(root):
        if line and len(line) + len(piece) > LINE_WIDTH:
            lines.append(line)
            line = ""
        line += piece
    return "\n".join([*lines, line, ""])


def _pieces(root: Node) -> Iterator[str]:
    waiting: list[Node | str] = [")", root, "("]
    while waiting:
        if isinstance(node := waiting.pop(), str):
            yield node
            continue
        mark = ";"
        for name, values in node.properties.items():
            yield f"{mark}{name}[{']['.join(values)}]"
            mark = ""
        if mark:
            yield mark
        if len(node.children) > 1:
            for child in reversed(node.children):
                waiting += (")", child, "(")
        else:
            waiting += node.children
