"""A node of a game tree: SGF properties and children. It knows no rules; `GameTree` does."""

import re
from collections.abc import Iterator
from typing import Any

Properties = dict[str, list[str]]
_SETUP_NAMES = frozenset(("AB", "AW", "AE"))
_ESCAPE = re.compile(r"\\(?:\n|(.))")
_STRAY_BYTE = re.compile("[\ud800-\udfff]")  # which is kept for the file, and is no character
_LINE_END = re.compile(r"\r\n?|\n\r")


def escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("]", "\\]")


def unescaped(value: str) -> str:
    value = _LINE_END.sub("\n", value) if "\r" in value else value
    return _ESCAPE.sub(r"\1", value) if "\\" in value else value


def one_line(text: str) -> str:
    """Only ASCII's spaces count, since the others may be letters of a misread name."""
    return re.sub(r"\s+", " ", text, flags=re.ASCII).strip(" ")


class Node:
    """`properties` holds every value as SGF writes it, escapes and all, so that those we do not
    know go back out unchanged. The first child continues the main line; the others are variations.
    """

    __slots__ = ("children", "known_position", "known_turn", "parent", "properties")

    def __init__(self, parent: "Node | None" = None, properties: Properties | None = None) -> None:
        """It becomes the last child of `parent`."""
        self.parent, self.properties = parent, properties or {}
        self.children: list[Node] = []
        self.known_turn: Any = None  # this and the next are `GameTree`'s caches
        self.known_position: Any = None
        if parent:
            parent.children.append(self)

    def text(self, name: str) -> str:
        """The property's first value as plain text, or "" if the node has none."""
        text = self.exact_text(name).strip()
        return text if text.isascii() else _STRAY_BYTE.sub("\ufffd", text)

    def exact_text(self, name: str) -> str:
        """For another file: under a wrong guess at the character set, any of it may be a letter."""
        return unescaped(values[0]) if (values := self.properties.get(name)) else ""

    def set_text(self, name: str, text: str) -> None:
        """An empty text removes the property. `C` is the comment."""
        if text:
            self.properties[name] = [escaped(text)]
        else:
            self.properties.pop(name, None)

    def add_comment(self, text: str) -> None:
        """Below what the comment says already."""
        *others, last = self.properties.get("C", [""])
        self.properties["C"] = [*others, f"{last}\n\n" * bool(last) + escaped(text)]

    @property
    def has_turn(self) -> bool:
        """A move, pass, swap or resignation. Other nodes hold set-up stones or only notes."""
        return "B" in self.properties or "W" in self.properties

    @property
    def has_setup(self) -> bool:
        return not _SETUP_NAMES.isdisjoint(self.properties)

    def path(self) -> list["Node"]:
        """From the root to this node, with both."""
        nodes: list[Node] = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]

    def onward(self) -> Iterator["Node"]:
        """This node, its first child, that one's first child, and so on to the line's end."""
        node = self
        yield node
        while node.children:
            yield (node := node.children[0])

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in the order of an SGF file."""
        waiting: list[Node] = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children[::-1]

    def promote(self) -> None:
        """Make the main line pass through this node."""
        for node in self.path():
            if node.parent:
                node.parent.children.remove(node)
                node.parent.children.insert(0, node)

    def delete(self) -> None:
        """Cut off this node with all below it. The root stays, and loses its children."""
        if self.parent:
            self.parent.children.remove(self)
        else:
            self.children.clear()

    def dismantle(self) -> None:
        """Frees a line that is done with. Left to the garbage collector, those of an archive
        would cost more than reading them."""
        node = self
        while node.children:
            node = node.children.pop(0)
