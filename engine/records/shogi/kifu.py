"""Between our game tree and rsshogi's record, through which KIF and CSA are read and written."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rsshogi.record import GameResult, MoveEntry, Record, SpecialMoveEntry

from ...errors import InputError
from ...games import BLACK, colour_sign
from ...games.shogi.full_board import DECLARATION
from ...games.shogi.rules import Shogi
from ...support.limits import check_game_length
from .. import sgf
from ..file_format import strictly
from ..game_info import Result
from ..node import Node, escaped, one_line, unescaped
from ..record import Ending, GameRecord
from ..tree import GameTree, Turn
from .formats import HEADERS
from .sfen import START

Writer = Callable[[Record], str]

GAME = Shogi(9, 9)
OTHER_HEADERS = ("end_date", "updated_date", "game_type", "impasse_rule", "max_moves")
OTHER_HEADERS += ("time_control", "black_time_control", "white_time_control")
HANDICAP, STATED_ENDING = "手合割", "ending"
# By the last word of the name of a win.
ENDINGS: dict[str, Ending] = {"WIN": "resignation", "TIMEOUT": "time"}
ENDINGS |= {"MOVE": "forfeit", "FORFEIT": "forfeit"}


@contextmanager
def _refusals(context: str = "") -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError) as error:
        reason = re.sub(r"at index (\d+)", lambda at: f"at move {int(at[1]) + 1}", str(error))
        raise InputError(context + one_line(reason)[:200]) from error


def parsed(parse: Callable[[str], Record], text: str) -> Record:
    with _refusals():
        return parse(text)


def record_of(written: Record, main_line: Record) -> GameRecord:
    """`main_line` is the same game with its ending, and perhaps without its variations."""
    check_game_length(main_line.move_count)
    tree = GameTree.new(GAME)
    if written.init_position_sfen.split()[:3] != START.split()[:3]:
        tree.root.set_text("FEN", written.init_position_sfen)
    tree.root.set_text("C", written.initial_comment or "")
    _note_headers(tree.root, written, main_line.result)
    _play(tree, written)
    end, terminal = tree.main_line()[main_line.move_count], main_line.main_terminal
    position, variations, end.children = tree.position(end), end.children, []
    if main_line.result.is_win_by_declaration() and DECLARATION in position.legal_actions:
        last = tree.play(end, Turn(position.to_play, DECLARATION))
    else:  # variations in place of the ending must not become the main line
        last = Node(end) if variations or (terminal and terminal.time_ms) else end
    end.children += variations
    if terminal and last is not end:
        _note(last, terminal.comment, terminal.time_ms)
    elif terminal and terminal.comment:
        end.add_comment(terminal.comment)
    tree.result = _result_of(main_line.result)
    return next(strictly(sgf.games(sgf.text_of(tree))))


def _result_of(result: GameResult) -> Result:
    if not result.is_win():
        return Result(0.0 if result.is_draw() else None)
    ending = ENDINGS.get(result.name.rpartition("_")[2], "rules")
    return Result(1.0 if result.is_black_win() else -1.0, ending)


def _note_headers(root: Node, written: Record, result: GameResult) -> None:
    metadata = written.metadata
    for field, name in HEADERS.items():
        root.set_text(name, getattr(metadata, field) or "")
    tags: dict[str, Any] = dict(sorted(metadata.attributes.items())) | {HANDICAP: None}
    for field in OTHER_HEADERS:
        value = getattr(metadata, field)
        tags[field] = value.to_spec() if value and field.endswith("time_control") else value
    tags[STATED_ENDING] = result.name if result != GameResult.INVALID else None
    if lines := [escaped(f"{tag}:{value}") for tag, value in tags.items() if value]:
        root.properties["TAG"] = lines


def _note(node: Node, comment: str | None, milliseconds: int | None) -> None:
    if comment:
        node.add_comment(comment)
    if milliseconds:
        node.set_text("TU", f"{milliseconds / 1000:.10g}")


def _play(tree: GameTree, written: Record) -> None:
    waiting = [(tree.root, written.root_node_id())]
    while waiting:
        parent, number = waiting.pop()
        position = tree.position(parent)
        for child in written.children(number):
            if entry := written.node_move(child):
                action = GAME.parse_move(position.state, entry.move.to_usi())
                node = tree.play(parent, Turn(position.to_play, action))
                _note(node, entry.comment, entry.time_ms)
                waiting.append((node, child))


def main_line_text(
    tree: GameTree, record: GameRecord, write: Writer, instead: dict[str, str]
) -> str:
    """`instead` replaces the ends of the names of results that the format has no word for."""
    parts = (unescaped(tag).partition(":") for tag in tree.root.properties.get("TAG", ()))
    tags = {tag: text for tag, _, text in parts}
    stated = tags.pop(STATED_ENDING, "")
    headers: Any = {field: tags.pop(field) for field in OTHER_HEADERS if field in tags}
    for field, name in HEADERS.items():
        text = tree.root.text(name)
        headers[field] = (text if field == "comment" else one_line(text)) or None
    with _refusals("the game cannot be written in this format: "):
        whole = _line(tree, tree.main_line(), _terminal(tree, record, stated, instead))
        if "max_moves" in headers:
            headers["max_moves"] = int(headers["max_moves"])
        whole.update_metadata(headers | {"attributes": tags})
        return write(whole)


def variation_texts(tree: GameTree, write: Writer) -> Iterator[tuple[int, str]]:
    """Each as a game of its own, with the number of its first move. A line is followed by its
    variations, the latest first."""
    waiting = [tree.root]
    while waiting:
        line = list((first := waiting.pop()).onward())
        waiting += (other for node in line for other in node.children[:0:-1])
        if first.parent and any(_is_move(tree, node) for node in line):
            with _refusals("a variation cannot be written in this format: "):
                text = write(_line(tree, line[-1].path(), None))
            yield tree.position(first.parent).ply + 1, text


def _is_move(tree: GameTree, node: Node) -> bool:
    """On the board or from the hand, unlike a declaration or a resignation."""
    turn = tree.turn(node)
    return turn is not None and isinstance(turn.action, int) and turn.action != DECLARATION


def _milliseconds(node: Node) -> int | None:
    return round(1000 * float(seconds)) if (seconds := node.text("TU")) else None


def _line(tree: GameTree, nodes: list[Node], terminal: SpecialMoveEntry | None) -> Record:
    """The comment of a node with no move joins that of the move before."""
    moves, comments = [], [[]]
    for node in nodes:
        if _is_move(tree, node):
            before, (colour, action) = tree.position(node.parent), tree.position(node).moves[-1]
            if colour != before.to_play:
                raise InputError(f"move {before.ply + 1} is out of turn, which only SGF can hold")
            moves.append(MoveEntry(before.format(action), time_ms=_milliseconds(node)))
            comments.append([])
        comments[-1] += filter(None, [node.text("C")])
    first, *others = ("\n".join(texts) or None for texts in comments)
    for move, comment in zip(moves, others, strict=True):
        move.comment = comment
    return Record(tree.root.text("FEN") or START, moves, terminal=terminal, initial_comment=first)


def _terminal(
    tree: GameTree, record: GameRecord, stated: str, instead: dict[str, str]
) -> SpecialMoveEntry | None:
    """As its file had it, unless the result has changed since."""
    result, node = GameResult.__members__.get(stated), tree.main_line()[-1]
    end, value = tree.position(node), record.black_value
    is_kept = result and _result_of(result).black_value == value
    if value is None and not is_kept:
        return None
    name = stated if is_kept else _name_of_result(record)
    for lacking, other in instead.items():
        name = name.replace(lacking, other)
    result, time = GameResult.from_str(name), None if _is_move(tree, node) else _milliseconds(node)
    if name.endswith("WIN") and not end.legal_actions:
        return SpecialMoveEntry("MATE", result, time_ms=time)
    return SpecialMoveEntry.from_result(result, time)


def _name_of_result(record: GameRecord) -> str:
    end, value = record.last_position(), record.black_value
    if not value:
        if end.is_over:
            return "DRAW_BY_REPETITION"
        return "DRAW_BY_MAX_PLIES" if record.ending == "move limit" else "DRAW_BY_IMPASSE"
    win = "BLACK_WIN" if value == colour_sign(BLACK) else "WHITE_WIN"
    if end.last_action == DECLARATION:
        return f"{win}_BY_DECLARATION"
    # Perpetual check is an illegal move. Nor is there another word for a loss out of turn.
    is_perpetual = end.is_over and end.legal_actions
    if record.ending == "forfeit" or is_perpetual or value == colour_sign(end.to_play):
        return f"{win}_BY_ILLEGAL_MOVE"
    return f"{win}_BY_TIMEOUT" if record.ending == "time" else win
