"""SGF's marks, labels and arrows: what a node has, and a click that adds or removes one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, product
from string import ascii_uppercase
from typing import Any

from ...engine.errors import InputError
from ...engine.games.interface import Cell
from ...engine.position import Position
from ...engine.records.node import Node, unescaped
from ...engine.records.tree import points_in

SHAPES = {"triangle": "TR", "square": "SQ", "circle": "CR", "cross": "MA", "selected": "SL"}
AREAS = {"dimmed": "DD", "black-area": "TB", "white-area": "TW"}
LINES = {"arrow": "AR", "line": "LN"}
LABELS = ("letter", "number")


def markup_view(node: Node, position: Position) -> list[dict[str, Any]]:
    """What is not on the board is passed over, and stays in the file."""
    marks: list[dict[str, Any]] = []
    for shape, name in (AREAS | SHAPES).items():
        marks += ({"shape": shape, "cell": _cell(position, at)} for at in _points(node, name))
    for point, text in _pairs(node, "LB"):
        marks.append({"shape": "label", "cell": _cell(position, point), "text": text})
    for shape, name in LINES.items():
        for start, end in _pairs(node, name):
            if origin := _cell(position, start):
                marks.append({"shape": shape, "cell": _cell(position, end), "origin": origin})
    return [mark for mark in marks if mark["cell"]]


def toggle_mark(node: Node, position: Position, action: int, shape: str) -> None:
    """A cell has one mark. A label is the first letter or number that the node lacks."""
    if shape not in (*SHAPES, *LABELS):
        raise InputError(f"there is no mark called {shape[:20]}")
    cell = position.game.cell_of(position.state, action)
    wanted, had = SHAPES.get(shape, "LB"), set()
    for name in (*SHAPES.values(), "LB"):
        values = node.properties.get(name, []) if name == "LB" else _points(node, name)
        kept = [value for value in values if _cell(position, value.partition(":")[0]) != cell]
        if len(kept) < len(values):
            had.add(name)
            node.properties[name] = kept
            if not kept:
                del node.properties[name]
    if wanted not in had:
        used = {text for _, text in _pairs(node, "LB")}
        label = next(text for text in _labels(shape) if text not in used)
        point = position.game.format_sgf_move(position.state, action)
        node.properties.setdefault(wanted, []).append(point + f":{label}" * (shape in LABELS))


def _labels(shape: str) -> Iterator[str]:
    for number in count(1):
        letters = map("".join, product(ascii_uppercase, repeat=number))
        yield from letters if shape == "letter" else [str(number)]


def _points(node: Node, name: str) -> list[str]:
    return [point for value in node.properties.get(name, ()) for point in points_in(value.strip())]


def _pairs(node: Node, name: str) -> list[tuple[str, str]]:
    texts = (unescaped(value).encode(errors="replace") for value in node.properties.get(name, ()))
    return [(point, text) for point, _, text in (each.decode().partition(":") for each in texts)]


def _cell(position: Position, point: str) -> Cell | None:
    game, state = position.game, position.state
    with suppress(InputError):
        return game.cell_of(state, game.parse_sgf_move(state, point.strip()))
    return None
