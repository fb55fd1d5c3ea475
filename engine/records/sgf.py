"""SGF for every game, with the habits of HexGui, benzene's scripts, Little Golem and Fox.

Only a game's main line is read. Set-up stones in the middle of a game make everything before
them part of the set-up.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..errors import InputError
from ..games import BLACK, GAMES, WHITE, Game, colour_sign, make_game
from ..position import Move, Position
from ..support.limits import check_game_length
from . import little_golem
from .record import Ending, GameRecord, Swap
from .sgf_syntax import Node, branch_of, main_lines, text_of
from .transcript import Transcript

SUFFIXES = (".sgf", ".hsgf")
COLOUR_LETTERS = "BW"
ENDING_WORDS: dict[Ending, str] = {"resignation": "Resign", "forfeit": "Forfeit"}
LOSING_MOVES: dict[str, Ending] = {"resign": "resignation", "forfeit": "forfeit"}
GAME_NAME = "PZ"  # our own property, for the games and variants that GM cannot name
FOX_KOMI = {325: 6.5, 375: 7.5, 650: 6.5, 750: 7.5}  # hundredths, of points or of stones


def dumps(record: GameRecord) -> str:
    return text_of(branch_of(nodes_of(record)))


def nodes_of(record: GameRecord) -> list[Node]:
    """The root, then one for each turn."""
    game, states = record.game, record.naming_states()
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
        "RE": _result_text(record),
        "GC": record.comment,
    }
    nodes: list[Node] = [{name: [text] for name, text in header.items() if text}]
    for index, (colour, action) in enumerate(
        record.moves[: record.setup] + record.moves_as_played()
    ):
        point = game.format_sgf_move(states[index], action)
        if index < record.setup:
            nodes[0].setdefault(f"A{COLOUR_LETTERS[colour]}", []).append(point)
        else:
            nodes.append({COLOUR_LETTERS[colour]: [point]})
        if index == 0 and record.swap:
            nodes.append({"W": [f"swap-{record.swap}"]})
    return nodes


def loads(text: str, max_moves: int | None = None) -> Iterator[GameRecord]:
    """Each game of a collection, cut after `max_moves` moves; a swap is a move."""
    number = 1
    try:
        for nodes in main_lines(text):
            yield _read_game(little_golem.standardised(nodes), max_moves)
            number += 1
    except InputError as error:
        raise InputError(f"game {number}: {error}") from error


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
    turns, next_colour = 0, None
    check_game_length(sum("B" in node or "W" in node for node in nodes))
    record = _with_result(record, _first(root, "RE"))
    transcript = Transcript(Position.start(game, record.komi))
    for index, node in enumerate(nodes):
        if "AB" in node or "AW" in node or "AE" in node:
            transcript = Transcript(position := _set_up(transcript.position(), node))
            record = replace(record, setup=position.ply, swap=None)
        if "PL" in node and (letter := _first(node, "PL").upper()) in tuple(COLOUR_LETTERS):
            next_colour = COLOUR_LETTERS.index(letter)
        for colour, letter in enumerate(COLOUR_LETTERS):
            if letter not in node:
                continue
            if turns == max_moves:
                unfinished = {"black_value": None, "margin": None, "ending": "rules"}
                moves = transcript.position().moves
                return replace(record, moves=moves, next_colour=colour, **unfinished)
            turns, next_colour, text = turns + 1, None, _first(node, letter)
            if (word := text.lower()) in LOSING_MOVES:
                if not transcript.position().is_over:  # benzene's winners resign too
                    result = float(-colour_sign(colour))
                    record = replace(record, black_value=result, ending=LOSING_MOVES[word])
            elif word.startswith("swap"):
                swap = _swap_meant(word, root, nodes[index + 1 :])
                transcript = Transcript(
                    _swapped(transcript.position(), record, swap, f"move {turns}")
                )
                record = replace(record, swap=swap)
            else:
                _add_move(transcript, game, colour, text, f"move {turns}")
    position = transcript.position()
    # The players' own count knows of dead stones.
    if position.is_over and not (game.encoding.ownership and record.black_value is not None):
        record = replace(record, black_value=position.black_value, ending="rules")
    return replace(record, moves=position.moves, next_colour=next_colour)


def _add_move(transcript: Transcript, game: Game, colour: int, text: str, place: str) -> None:
    """A pass in a game that has none is left out."""
    action = game.pass_action
    if text.lower() not in ("", "pass"):
        state = transcript.state_for(colour)
        try:
            action = game.parse_sgf_move(state, text)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
    if action is not None:
        transcript.add(Move(colour, action), place)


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


def _swapped(position: Position, record: GameRecord, swap: Swap, place: str) -> Position:
    if record.setup or record.swap or [move.colour for move in position.moves] != [BLACK]:
        raise InputError(f"{place}: a swap must be the answer to Black's first move")
    if swap == "sides":
        return position
    image = position.game.colour_swapped(position.moves[0].action)
    if image is None:
        raise InputError(f"{place}: pieces cannot be swapped on a {position.game.size_text} board")
    return Position.start(position.game, position.komi).with_turn(WHITE).play(image)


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


def _result_text(record: GameRecord) -> str:
    if record.black_value and record.ending in ENDING_WORDS:
        return score_text(record.black_value) + ENDING_WORDS[record.ending]
    margin = record.margin
    if margin is None and record.black_value and record.game.encoding.ownership:
        end = record.last_position()
        margin = end.margin if end.is_over and end.black_value == record.black_value else None
    return score_text(record.black_value, margin)
