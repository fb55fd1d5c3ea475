"""Little Golem's dialect of SGF for Hex.

It has no GM. The first player, who joins the rows, is W in the moves but B in PB and RE, and
`swap` is a swap of pieces.
"""

import re

from ..node import Node

OTHER_COLOUR = {"B": "W", "W": "B"}
NEVER_WRITTEN = {"GM", "PZ", "KM", "RU", "HA", "AB", "AW", "PL"}


def standardised(root: Node) -> Node:
    """The game as HexGui would write it. Other dialects pass through."""
    if _is_little_golem(root):
        root.properties["GM"] = ["11"]
        for node in root.walk():
            for name in node.properties.keys() & OTHER_COLOUR:
                move = _move(node.text(name).lower())
                del node.properties[name]
                node.properties = {OTHER_COLOUR[name]: [move], **node.properties}
    return root


def _is_little_golem(root: Node) -> bool:
    names = root.properties.keys()
    if names & NEVER_WRITTEN or not names & {"EV", "SO"}:
        return False
    return not root.children or "W" in root.children[0].properties


def _move(text: str) -> str:
    if re.fullmatch(r"[a-z]{2}", text):
        return f"{text[0]}{ord(text[1]) - ord('a') + 1}"
    return "swap-pieces" if text == "swap" else text
