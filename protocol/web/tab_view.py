"""A tab as the page draws it. The page decides nothing: it is told what may be done."""

from ...engine.games import COLOUR_NAMES
from ...engine.play.line import Line
from .match import Match
from .menu import title_of
from .sheet import Sheet
from .tab_state import TabState
from .views import View, board_view, move_view, recorded_rates, recorded_view, verdict_view
from .work import WinRates


def tab_view(state: TabState, rates: WinRates) -> View:
    sheet, game = state.sheet, state.sheet.line.game
    origin = sheet.origin
    view = {
        "type": "view",
        "mode": state.mode,
        "game": game.name,
        "title": title_of(game),
        "size": [game.width, game.height],
        "komi": None if game.default_komi is None else sheet.position.komi,
        "board": board_view(sheet),
        "players": _players(state.match, sheet),
        "turns": [_turn_view(sheet.line, index) for index in range(len(sheet.line.turns))],
        "cursor": sheet.cursor,
        "fork": sheet.fork,
        **verdict_view(sheet.verdict),
        "finalRate": sheet.verdict and (1 + sheet.verdict.black_value) / 2,
        "origin": origin
        and {"file": origin.file, "number": origin.number, "comment": origin.record.comment},
        "setup": state.match.setup.values(),
        "saved": state.saved(),
    }
    if state.mode == "play":
        return view | {"play": _play_view(state.match)}
    if state.mode == "browse":
        return view | {
            "hasRecordedSearch": bool(origin and origin.record.policies is not None),
            "recorded": recorded_view(sheet),
            "rates": recorded_rates(sheet),
        }
    network = state.network
    return view | {
        "analysis": {"isOn": state.is_analysing, "network": network},
        "rates": rates.along(network, sheet.line),
    }


def _turn_view(line: Line, index: int) -> View:
    colour, action = line.turns[index]
    is_off_board = action is None or action == line.game.pass_action
    return {"move": line.word(index), "colour": colour, "isOffBoard": is_off_board}


def _players(match: Match, sheet: Sheet) -> list[View]:
    colours = [name.capitalize() for name in COLOUR_NAMES]
    if sheet.origin:
        names = (sheet.origin.record.black, sheet.origin.record.white)
        return [
            {"name": name or colour, "detail": colour if name else ""}
            for name, colour in zip(names, colours, strict=True)
        ]
    return [
        {"name": f"Level {seat.level}", "detail": seat.network, "isEngine": True}
        if seat
        else {"name": "You" if any(match.seats) else colour, "detail": colour * any(match.seats)}
        for seat, colour in zip(match.seats, colours, strict=True)
    ]


def _play_view(match: Match) -> View:
    is_open, hint = not match.sheet.verdict, match.hint
    return {
        "awaitsPerson": match.awaits_person,
        "hasPerson": match.has_person,
        "isPaused": match.is_paused,
        "wantsHint": match.wants_hint,
        "canSwap": match.awaits_person and match.setup.swap and match.line.can_swap,
        "canUndo": match.turns_after_undo is not None,
        "canResign": is_open and match.has_person,
        "hint": move_view(match.line.last, hint)
        if isinstance(hint, int)
        else hint and {"move": hint, "cell": None},
    }
