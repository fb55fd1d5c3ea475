"""A tab as the page draws it. The page decides nothing: it is told what may be done."""

from collections.abc import Sequence

from ...engine.games import COLOUR_NAMES
from ...engine.play.book import swap_map
from ...engine.play.live_game import LiveGame
from ...engine.records.node import Node
from ...engine.records.tree import SWAPS
from .links import link_to
from .match import Match
from .menu import title_of
from .study import Study, can_set_up
from .tab_state import TabState
from .views import View, board_view, move_view, recorded_rates, recorded_view, verdict_view
from .win_rates import WinRates


def tab_view(state: TabState, rates: WinRates) -> View:
    study, line = state.study, state.line
    live, game, root = study.live, study.live.game, line[0]
    verdict, fork = study.verdict_at(line[-1]), None if state.mode == "play" else study.fork
    is_swap = (turn := live.turn_at(live.node)) and turn.action in SWAPS
    facts = [f"Warning: {warning}." for warning in study.warnings]
    facts += map(root.text, ("GN", "EV", "DT", "GC"))
    view = {
        "type": "view",
        "mode": state.mode,
        "game": game.name,
        "title": title_of(game),
        "rules": game.rules_text,
        "link": link_to(live, line),
        "size": [game.width, game.height],
        "komi": live.position.komi if game.territory else None,
        "board": board_view(live),
        "players": _players(state.match, study),
        "turns": [_turn_view(live, node) for node in line[1:]],
        "cursor": line.index(live.node),
        "fork": fork and line.index(fork),
        **verdict_view(verdict),
        "finalRate": verdict and (1 + verdict.black_value) / 2,
        "origin": study.origin and study.origin._asdict(),
        "facts": "\n".join(filter(None, facts)),
        "comment": live.node.text("C"),
        "swapNote": live.swap_in_words() if is_swap or _answers_swap(live, state) else "",
        "swapMap": _swap_map(live, state),
        "isEdited": study.is_edited,
        "hasUnsavedWork": state.has_unsaved_work,
        "isAnalysed": state.analysed in (study, None),
        "setup": state.match.setup.values(),
        "saved": state.saved(),
    }
    if state.mode == "play":
        return view | {"play": _play_view(state.match)}
    view["tree"] = _tree_view(study, line)
    if state.mode == "browse":
        return view | {
            "hasRecordedSearch": bool(study.record and study.record.policies is not None),
            "recorded": recorded_view(study),
            "rates": recorded_rates(study),
        }
    analysis = {"isOn": state.is_analysing, "network": state.network, "canSolve": state.can_solve}
    return view | {
        "analysis": analysis | {"canSwap": live.can_swap, "canSetUp": can_set_up(live)},
        **rates.along(state.network, list(map(live.position_at, line)), state.values_swap),
    }


def _swap_map(live: LiveGame, state: TabState) -> list[View] | None:
    """The first moves' win rates, on an empty board."""
    is_shown = state.mode == "analyse" and live.position.is_opening
    if not (book := state.book(live.game) if is_shown else None):
        return None
    rates = swap_map(book).items()
    return [{**move_view(live.position, move), "win": round(rate, 3)} for move, rate in rates]


def _answers_swap(live: LiveGame, state: TabState) -> bool:
    """An engine's reply follows too soon for the note on the swap to be read."""
    return state.mode == "play" and bool(live.swap) and len(live.turns) == 3


def _turn_view(live: LiveGame, node: Node) -> View:
    if (turn := live.turn_at(node)) is None:
        word = "set-up" if node.has_setup or "PL" in node.properties else "note"
        return {"move": word, "colour": None, "isOffBoard": True}
    is_off_board = isinstance(turn.action, str) or turn.action == live.game.pass_action
    return {"move": live.word_at(node), "colour": turn.colour, "isOffBoard": is_off_board}


def _tree_view(study: Study, line: Sequence[Node]) -> View:
    """Each node as its parent's index, its colour, and whether it has a comment."""
    indices = {node: index for index, node in enumerate(study.nodes)}
    nodes = [
        [
            node.parent and indices[node.parent],
            int("B" not in node.properties) if node.has_turn else None,
            int("C" in node.properties),
        ]
        for node in indices
    ]
    return {"nodes": nodes, "line": [indices[node] for node in line]}


def _players(match: Match, study: Study) -> list[View]:
    colours = [name.capitalize() for name in COLOUR_NAMES]
    if study is not match.study:
        root = study.live.tree.root
        names = [(root.text(f"P{letter}"), root.text(f"{letter}R")) for letter in "BW"]
        return [
            {"name": name or colour, "detail": ", ".join(filter(None, [name and colour, rank]))}
            for (name, rank), colour in zip(names, colours, strict=True)
        ]
    return [
        {"name": f"Level {seat.level}", "detail": seat.network, "isEngine": True}
        if seat
        else {"name": "You" if any(match.seats) else colour, "detail": colour * any(match.seats)}
        for seat, colour in zip(match.seats, colours, strict=True)
    ]


def _play_view(match: Match) -> View:
    hint = match.hint
    return {
        "awaitsPerson": match.awaits_person,
        "hasPerson": match.has_person,
        "isPaused": match.is_paused,
        "wantsHint": match.wants_hint,
        "canSwap": match.awaits_person and match.live.can_swap,
        "isCounted": bool((verdict := match.live.verdict) and verdict.owners is not None),
        "canUndo": match.turns_after_undo is not None,
        "canResign": not match.live.verdict and match.has_person,
        "hint": move_view(match.live.position, hint)
        if isinstance(hint, int)
        else hint and {"move": hint, "cell": None},
    }
