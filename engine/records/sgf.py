"""SGF as HexGui writes it, and as benzene's scripts and Little Golem do.

Only a game's main line is read. Set-up stones in the middle of a game make everything before
them part of the set-up.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from sgfmill import sgf_grammar

from ..errors import InputError
from ..games import BLACK, GAMES, WHITE, Game, colour_sign, make_game
from ..position import Move, Position
from . import little_golem
from .record import Ending, GameRecord, Swap

SUFFIXES = (".sgf", ".hsgf")
COLOUR_LETTERS = "BW"
ENDING_WORDS: dict[Ending, str] = {"resignation": "Resign", "forfeit": "Forfeit"}
LOSING_MOVES: dict[str, Ending] = {"resign": "resignation", "forfeit": "forfeit"}
START = re.compile(r"\(\s*;")
VALUE_OR_NAME = re.compile(r"\[[^\\\]]*+(?:\\.[^\\\]]*+)*+\]?|([A-Za-z]+)", re.DOTALL)

Node = dict[str, list[str]]


def dumps(record: GameRecord) -> str:
    game = record.game
    header = {
        "FF": "4",
        "GM": str(game.sgf_number or ""),
        "CA": "UTF-8",
        "SZ": str(game.width) if game.width == game.height else f"{game.width}:{game.height}",
        "PB": record.black,
        "PW": record.white,
        "RE": _result_text(record),
        "GC": record.comment,
    }
    nodes: list[Node] = [{name: [text] for name, text in header.items() if text}]
    position = Position.start(game)
    for index, (colour, action) in enumerate(
        record.moves[: record.setup] + record.moves_as_played()
    ):
        if index < record.setup:
            nodes[0].setdefault(f"A{COLOUR_LETTERS[colour]}", []).append(position.format(action))
        else:
            nodes.append({COLOUR_LETTERS[colour]: [position.format(action)]})
        if index == 0 and record.swap:
            nodes.append({"W": [f"swap-{record.swap}"]})
        position = position.with_turn(record.moves[index].colour).play(record.moves[index].action)
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [
        {
            name: [sgf_grammar.escape_text(text.encode(errors="replace")) for text in values]
            for name, values in node.items()
        }
        for node in nodes
    ]
    return sgf_grammar.serialise_game_tree(tree).decode()


def loads(text: str, max_moves: int | None = None) -> Iterator[GameRecord]:
    """Each game of a collection, cut after `max_moves` moves; a swap is a move."""
    text = text[match.start() :] if (match := START.search(text)) else ""
    try:
        trees = sgf_grammar.parse_sgf_collection(VALUE_OR_NAME.sub(_upper_case_name, text).encode())
    except ValueError as error:
        raise InputError(
            re.sub(r"error parsing game (\d+)", lambda m: f"game {int(m[1]) + 1}", str(error))
        ) from error
    for number, tree in enumerate(trees, 1):
        nodes = [
            {
                name: [sgf_grammar.text_value(v).decode() for v in values]
                for name, values in node.items()
            }
            for node in sgf_grammar.main_sequence_iter(tree)
        ]
        try:
            yield _read_game(little_golem.standardised(nodes), max_moves)
        except InputError as error:
            raise InputError(f"game {number}: {error}") from error


def _upper_case_name(match: re.Match[str]) -> str:
    """Mixed case is left to sgfmill, which reads the old AddBlack as AB."""
    return match[0].upper() if match[1] and match[1].islower() else match[0]


def _first(node: Node, name: str) -> str:
    return node.get(name, [""])[0].strip()


def _game_of(nodes: list[Node]) -> Game:
    number = _first(nodes[0], "GM")
    if not number:  # SGF's default is Go, which never has a digit in a point's name
        points = "".join(v for node in nodes for key in ("B", "W", "AB") for v in node.get(key, ()))
        number = "11" if re.search(r"\d", points) else "1"
    for rules in GAMES.values():
        if str(rules.sgf_number) == number:
            return make_game(rules.name, _first(nodes[0], "SZ") or None)
    raise InputError(f"it is not a game of {' or '.join(GAMES)}, but has GM[{number[:20]}]")


def _read_game(nodes: list[Node], max_moves: int | None) -> GameRecord:
    root, game = nodes[0], _game_of(nodes)
    position = Position.start(game)
    record = GameRecord(
        game, (), black=_first(root, "PB"), white=_first(root, "PW"), comment=_first(root, "GC")
    )
    record, turns = _with_result(record, _first(root, "RE")), 0
    for index, node in enumerate(nodes):
        if node.keys() & {"AB", "AW", "AE"}:
            position = _set_up(position, node)
            record = replace(record, setup=len(position.moves), swap=None)
        for colour in (c for c in (BLACK, WHITE) if COLOUR_LETTERS[c] in node):
            if turns == max_moves:
                return replace(record, moves=position.moves, black_value=None, ending="rules")
            turns += 1
            word = _first(node, COLOUR_LETTERS[colour]).lower()
            try:
                if word in LOSING_MOVES:
                    if not position.is_over:  # benzene's winners resign too, once they have won
                        result = float(-colour_sign(colour))
                        record = replace(record, black_value=result, ending=LOSING_MOVES[word])
                elif word.startswith("swap"):
                    record = replace(record, swap=_swap_meant(word, root, nodes[index + 1 :]))
                    position = _swapped(position, record)
                elif word not in ("", "pass"):
                    position = position.with_turn(colour)
                    position = position.play(game.parse_sgf_move(position.state, word))
            except InputError as error:
                raise InputError(f"move {turns}: {error}") from error
    if position.is_over:
        record = replace(record, black_value=position.black_value, ending="rules")
    return replace(record, moves=position.moves)


def _set_up(position: Position, node: Node) -> Position:
    stones: dict[int, int | None] = {action: colour for colour, action in position.moves}
    for name, colour in (("AE", None), ("AB", BLACK), ("AW", WHITE)):
        for word in filter(None, map(str.strip, node.get(name, ()))):
            stones[position.game.parse_sgf_move(position.state, word)] = colour
    moves = tuple(Move(colour, action) for action, colour in stones.items() if colour is not None)
    return Position.start(position.game).replay(moves)[-1]


def _swap_meant(word: str, root: Node, later: list[Node]) -> Swap:
    """Benzene's scripts and HexGui up to 0.9 write swap-pieces for a swap of sides."""
    if word != "swap-pieces" or re.match(r"HexGui:0\.\d(?!\d)", _first(root, "AP")):
        return "sides"
    next_movers = (node.keys() & {"B", "W"} for node in later)
    return (
        "sides" if next(filter(None, next_movers), None) == {"W"} and "AP" not in root else "pieces"
    )


def _swapped(position: Position, record: GameRecord) -> Position:
    if record.setup or [move.colour for move in position.moves] != [BLACK]:
        raise InputError("a swap must be the answer to Black's first move")
    if record.swap == "sides":
        return position
    image = position.game.colour_swapped(position.moves[0].action)
    if image is None:
        raise InputError(f"pieces cannot be swapped on a {position.game.size_text} board")
    return Position.start(position.game).with_turn(WHITE).play(image)


def _with_result(record: GameRecord, text: str) -> GameRecord:
    if match := re.match(r"([BW])(?:$|\+(.?))", text.upper()):
        endings: dict[str, Ending] = {"R": "resignation", "F": "forfeit", "T": "forfeit"}
        result = float(colour_sign(COLOUR_LETTERS.index(match[1])))
        return replace(record, black_value=result, ending=endings.get(match[2], "rules"))
    return replace(record, black_value=0.0) if text.lower() in ("0", "draw") else record


def _result_text(record: GameRecord) -> str:
    if record.black_value is None:
        return ""
    if record.black_value == 0:
        return "0"
    return f"{COLOUR_LETTERS[record.black_value < 0]}+{ENDING_WORDS.get(record.ending, '')}"
