"""Little Golem's dialect of SGF for Hex.

It has no GM. The first player, who joins the rows, is W in the moves but B in PB and RE, and
`swap` is a swap of pieces.
"""

from .sgf_syntax import Node

OTHER_COLOUR = {"B": "W", "W": "B"}


def standardised(nodes: list[Node]) -> list[Node]:
    """The main line as HexGui would write it. Other dialects pass through."""
    root, *moves = nodes
    if "GM" in root or not _is_little_golem(root, moves):
        return nodes
    return [
        root | {"GM": ["11"]},
        *(
            {OTHER_COLOUR.get(name, name): _word(values) for name, values in node.items()}
            for node in moves
        ),
    ]


def _is_little_golem(root: Node, moves: list[Node]) -> bool:
    is_go = bool(root.keys() & {"KM", "HA", "AB"})
    return not is_go and bool(root.keys() & {"EV", "SO"}) and (not moves or "W" in moves[0])


def _word(values: list[str]) -> list[str]:
    return ["swap-pieces"] if values[0].strip().lower() == "swap" else values
