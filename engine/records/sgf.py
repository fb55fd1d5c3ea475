"""SGF for every game, with the habits of HexGui, benzene's scripts, Little Golem and Fox.

Only a game's main line is read. Set-up stones in the middle of a game make everything before
them part of the set-up.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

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
GAME_NAME = "PZ"  # our own property, for the games and variants that GM cannot name
FOX_KOMI = {325: 6.5, 375: 7.5, 650: 6.5, 750: 7.5}  # hundredths, of points or of stones

Node = dict[str, list[str]]


def dumps(record: GameRecord) -> str:
    game, line = record.game, record.positions()
    is_handicap = {colour for colour, _ in record.moves[: record.setup]} == {BLACK}
    has_komi, number = game.default_komi is not None, str(game.sgf_number or "")
    header = {
        "FF": "4",
        "GM": number,
        GAME_NAME: "" if _numbered(number) == game.name else game.name,
        "CA": "UTF-8",
        "SZ": str(game.width) if game.width == game.height else f"{game.width}:{game.height}",
        "KM": f"{record.komi_or_default:g}" if has_komi else "",
        "HA": str(record.setup) if has_komi and is_handicap and record.setup > 1 else "",
        "PB": record.black,
        "PW": record.white,
        "RE": _result_text(record, line[-1]),
        "GC": record.comment,
    }
    nodes: list[Node] = [{name: [text] for name, text in header.items() if text}]
    for index, (colour, action) in enumerate(
        record.moves[: record.setup] + record.moves_as_played()
    ):
        point = game.format_sgf_move(line[index].with_turn(colour).state, action)
        if index < record.setup:
            nodes[0].setdefault(f"A{COLOUR_LETTERS[colour]}", []).append(point)
        else:
            nodes.append({COLOUR_LETTERS[colour]: [point]})
        if index == 0 and record.swap:
            nodes.append({"W": [f"swap-{record.swap}"]})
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


def _numbered(number: str) -> str | None:
    return next((name for name, rules in GAMES.items() if str(rules.sgf_number) == number), None)


def _game_of(nodes: list[Node]) -> Game:
    number = _first(nodes[0], "GM")
    if not number:  # SGF's default is Go, which never has a digit in a point's name
        points = "".join(v for node in nodes for key in ("B", "W", "AB") for v in node.get(key, ()))
        number = "11" if re.search(r"\d", points) else "1"
    if not (name := _first(nodes[0], GAME_NAME) or _numbered(number)):
        raise InputError(f"it is not a game that plyzero plays, but has GM[{number[:20]}]")
    return make_game(name, _first(nodes[0], "SZ") or None)


def _komi_of(root: Node, game: Game) -> float | None:
    if game.default_komi is None or not (text := _first(root, "KM")):
        return None
    if not re.fullmatch(r"[+-]?[0-9]{0,6}[.,]?[0-9]{1,20}", text):
        raise InputError(f"KM[{text[:20]}] is not a number")
    komi = float(text.replace(",", "."))
    return FOX_KOMI.get(int(komi), komi) if "foxwq" in root.get("AP", ()) else komi


def _read_game(nodes: list[Node], max_moves: int | None) -> GameRecord:
    root, game = nodes[0], _game_of(nodes)
    texts = {
        "black": _first(root, "PB"),
        "white": _first(root, "PW"),
        "comment": _first(root, "GC"),
    }
    record = replace(GameRecord(game, (), komi=_komi_of(root, game)), **texts)
    position = Position.start(game, record.komi)
    record, turns = _with_result(record, _first(root, "RE")), 0
    for index, node in enumerate(nodes):
        if node.keys() & {"AB", "AW", "AE"}:
            position = _set_up(position, node)
            record = replace(record, setup=len(position.moves), swap=None)
        if (letter := _first(node, "PL").upper()) in tuple(COLOUR_LETTERS):
            record = replace(record, next_colour=COLOUR_LETTERS.index(letter))
        for colour in (c for c in (BLACK, WHITE) if COLOUR_LETTERS[c] in node):
            if turns == max_moves:
                unfinished = {"black_value": None, "margin": None, "ending": "rules"}
                return replace(record, moves=position.moves, next_colour=colour, **unfinished)
            turns, record = turns + 1, replace(record, next_colour=None)
            try:
                word = _first(node, COLOUR_LETTERS[colour])
                record, position = _after_turn(record, position, _Turn(colour, word, nodes, index))
            except InputError as error:
                raise InputError(f"move {turns}: {error}") from error
    # The players' own count knows of dead stones.
    if position.is_over and not (game.encoding.ownership and record.black_value is not None):
        record = replace(record, black_value=position.black_value, ending="rules")
    return replace(record, moves=position.moves)


class _Turn(NamedTuple):
    colour: int
    text: str
    nodes: list[Node]
    place: int


def _after_turn(record: GameRecord, position: Position, turn: _Turn) -> tuple[GameRecord, Position]:
    word, game = turn.text.lower(), record.game
    if word in LOSING_MOVES:
        if not position.is_over:  # benzene's winners resign too, once they have won
            result = float(-colour_sign(turn.colour))
            record = replace(record, black_value=result, ending=LOSING_MOVES[word])
    elif word.startswith("swap"):
        later = turn.nodes[turn.place + 1 :]
        record = replace(record, swap=_swap_meant(word, turn.nodes[0], later))
        position = _swapped(position, record)
    elif word not in ("", "pass"):
        position = position.with_turn(turn.colour)
        position = position.play(game.parse_sgf_move(position.state, turn.text))
    elif game.pass_action is not None:
        position = position.with_turn(turn.colour).play(game.pass_action)
    return record, position


def _set_up(position: Position, node: Node) -> Position:
    game = position.game
    stones: dict[int, int | None] = {action: colour for colour, action in position.moves}
    if game.encoding.ownership and (board := game.stones(position.state)) is not None:
        stones = {cell: int(sign < 0) for cell, sign in enumerate(board.flat) if sign}
    for name, colour in (("AE", None), ("AB", BLACK), ("AW", WHITE)):
        for word in filter(None, map(str.strip, node.get(name, ()))):
            for point in _points_in(word):
                stones[game.parse_sgf_move(position.state, point)] = colour
    moves = tuple(Move(colour, action) for action, colour in stones.items() if colour is not None)
    return Position.start(game, position.komi).replay(moves)[-1]


def _points_in(word: str) -> list[str]:
    """`aa:bc` is a rectangle."""
    if not re.fullmatch(r"[a-z]{2}:[a-z]{2}", word):
        return [word]
    spans = (sorted(map(ord, pair)) for pair in zip(*word.split(":"), strict=True))
    columns, rows = ([chr(code) for code in range(low, high + 1)] for low, high in spans)
    return [column + row for row in rows for column in columns]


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
    if match := re.match(r"([BW])(?:$|\+(?:([0-9]{1,6}(?:\.[0-9]+)?)|(.?)))", text.upper()):
        endings: dict[str, Ending] = {"R": "resignation", "F": "forfeit", "T": "forfeit"}
        result = float(colour_sign(COLOUR_LETTERS.index(match[1])))
        margin = result * float(match[2]) if match[2] else None
        return replace(
            record, black_value=result, ending=endings.get(match[3], "rules"), margin=margin
        )
    return replace(record, black_value=0.0) if text.lower() in ("0", "draw") else record


def score_text(black_value: float | None, margin: float | None = None) -> str:
    if not black_value:
        return "" if black_value is None else "0"
    return f"{COLOUR_LETTERS[black_value < 0]}+{f'{abs(margin):g}' if margin else ''}"


def _result_text(record: GameRecord, end: Position) -> str:
    if record.black_value and record.ending in ENDING_WORDS:
        return score_text(record.black_value) + ENDING_WORDS[record.ending]
    margin = record.margin
    is_counted = end.game.encoding.ownership and end.black_value == record.black_value
    if margin is None and is_counted and end.is_over:
        margin = end.margin
    return score_text(record.black_value, margin)
