"""A tab as the page draws it. The page decides nothing: it is told what may be done."""

from collections.abc import Sequence

from ...engine.play.book import swap_map
from ...engine.play.live_game import LiveGame
from ...engine.play.opening_rules import SWAP2, SWAP_RULE
from ...engine.records.node import Node
from ...engine.records.tree import SWAPS
from . import territory
from .links import link_to
from .markup import markup_view
from .match import Match
from .notation import name_at, pieces_of, sides_of, title_of
from .study import Study, can_set_up
from .tab_state import TabState
from .views import View, board_view, move_view, recorded_rates, recorded_view, verdict_view
from .win_rates import WinRates

OPENING_TEXTS = {
    SWAP_RULE: (
        "Moving first is an advantage. Under the swap rule the second player may take over the"
        " first move instead of answering it, so it pays to open with an even one."
    ),
    SWAP2: (
        "Under swap2 the first player places three stones: two of one colour and one of the other."
        " The second then plays on, swaps colours, or adds two stones and hands that choice back."
    ),
}


def tab_view(state: TabState, rates: WinRates) -> View:
    study, line = state.study, state.line
    live, game, root = study.live, study.live.game, line[0]
    verdict, fork = study.verdict_at(line[-1]), None if state.mode == "play" else study.fork
    verdict_here = verdict if live.node is line[-1] else None
    facts = [f"Warning: {warning}." for warning in study.warnings]
    facts += map(root.text, ("GN", "EV", "DT", "GC"))
    summaries = {each.key: _summary(state.match, each) for each in state.studies() if each.is_own}
    view = {
        "type": "view",
        "mode": state.mode,
        "key": study.key,
        "game": game.name,
        "title": _title(live),
        "sides": sides_of(game),
        "rules": _rules(live),
        "board": board_view(live, verdict_here),
        "markup": markup_view(live.node, live.position) if can_set_up(live) else [],
        "offers": _offers(live),
        "players": _players(state.match, study),
        "turns": [_turn_view(live, node) for node in line[1:]],
        "cursor": line.index(live.node),
        "fork": fork and line.index(fork),
        **verdict_view(verdict, game),
        **_links(study, line, fork),
        "finalRate": verdict and (1 + verdict.black_value) / 2,
        "finalLead": verdict and verdict.margin,
        "prisoners": territory.prisoners(live.position) if game.territory else None,
        "count": verdict_here and territory.count_view(live.position, verdict_here),
        "origin": study.origin and study.origin._asdict(),
        "facts": "\n".join(filter(None, facts)),
        "comment": live.node.text("C"),
        "swapNote": _swap_note(live, state),
        "swapMap": _swap_map(live, state),
        "isEdited": study.is_edited,
        "setup": state.match.setup.values(),
        "saved": state.saved(),
        "summaries": summaries,
    }
    if game.territory:
        view["rulesTitle"] = territory.title_of_rules(territory.rules_of(live.position).name)
    if state.mode == "play":
        return view | {"play": _play_view(state.match)}
    view["tree"] = _tree_view(study, line)
    if state.mode == "browse":
        return view | {
            "hasRecordedSearch": bool(study.record and study.record.policies is not None),
            "recorded": recorded_view(study),
            "rates": recorded_rates(study),
        }
    is_played = study is state.match.study and live.node in study.game_line
    return view | {
        "analysis": {
            "isOn": state.is_analysing,
            "network": state.network,
            "overlay": state.overlay,
            "canSolve": state.can_solve,
            "canSetUp": can_set_up(live),
            "canDelete": live.node is not root and not is_played,
        },
        **rates.along(state.network, list(map(live.position_at, line)), state.values_swap),
    }


def _title(live: LiveGame) -> str:
    game, size = live.game, live.game.size_text.replace("x", "\N{MULTIPLICATION SIGN}")
    komi = f", komi {live.position.komi:g}" if game.territory else ""
    return title_of(game) + f" {size}" * (not pieces_of(game)) + komi


def _rules(live: LiveGame) -> list[str]:
    """Those in force, as paragraphs."""
    game, pieces, rule = live.game, pieces_of(live.game), live.opening_rule
    text = territory.rules_in_words(live.position) if game.territory else game.rules_text
    text = text or (pieces.rules_text if pieces else "")
    return list(filter(None, [text, rule and OPENING_TEXTS.get(rule)]))


def _offers(live: LiveGame) -> list[View]:
    """Turns that are no place on the board. All are listed all through the game, so that no
    button ever takes the place of another."""
    position, rule, step = live.position, live.opening_rule, live.opening_step
    choices = (
        {choice for each in rule.steps_by_stones.values() for choice in each.choices}
        if rule
        else ()
    )
    offers = {choice: bool(step and choice in step.choices) for choice in sorted(choices)[::-1]}
    if (passing := live.game.pass_action) is not None:
        is_open = not position.is_over and passing in position.legal_actions
        offers |= {position.format(passing): is_open}
    return [{"move": move, "isOpen": is_open} for move, is_open in offers.items()]


def _links(study: Study, line: Sequence[Node], fork: Node | None) -> View:
    """A link has no variations, so the game and the line that is looked at each have their own."""
    live, game_line = study.live, study.game_line
    shown = live.node if live.node in game_line or not fork else fork
    return {
        "link": link_to(live, game_line, shown, study.verdict_at(game_line[-1])),
        "variationLink": fork and link_to(live, line, live.node, None),
    }


def _summary(match: Match, study: Study) -> View:
    """For the list of recent games."""
    line, live = study.game_line, study.live
    return {
        "title": study.file_name or _title(live),
        "players": [player["name"] for player in _players(match, study)],
        "turns": sum(node.has_turn for node in line),
        "hasNotes": len(nodes := study.nodes) > len(line)
        or any("C" in n.properties for n in nodes),
        "result": verdict_view(study.verdict_at(line[-1]), live.game)["result"],
    }


def _swap_map(live: LiveGame, state: TabState) -> list[View] | None:
    """The first moves' win rates, on an empty board."""
    is_shown = state.mode == "analyse" and live.position.is_opening and not pieces_of(live.game)
    if not (book := state.book(live.game) if is_shown else None):
        return None
    rates = swap_map(book).items()
    return [{**move_view(live.position, move), "win": round(rate, 3)} for move, rate in rates]


def _swap_note(live: LiveGame, state: TabState) -> str:
    """An engine's reply follows too soon for the note to be read, so in play it stays a turn."""
    last = live.turns[-2 if state.mode == "play" else -1 :]
    return live.swap_in_words() if any(turn.action in SWAPS for turn in last) else ""


def _turn_view(live: LiveGame, node: Node) -> View:
    if (turn := live.turn_at(node)) is None:
        word = "set-up" if node.has_setup or "PL" in node.properties else "note"
        return {"move": word, "colour": None, "isOffBoard": True}
    is_off_board = isinstance(turn.action, str) or turn.action == live.game.pass_action
    return {"move": name_at(live, node), "colour": turn.colour, "isOffBoard": is_off_board}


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
    sides = sides_of(study.live.game)
    if study is not match.study:
        root = study.live.tree.root
        names = [(root.text(f"P{letter}"), root.text(f"{letter}R")) for letter in "BW"]
        return [
            {
                "name": name or side,
                "rank": rank,
                "detail": ", ".join(filter(None, [name and side, rank])),
            }
            for (name, rank), side in zip(names, sides, strict=True)
        ]
    return [
        {"name": seat.strength.capitalize(), "detail": seat.network, "isEngine": True}
        if seat
        else {"name": "You" if any(match.seats) else side, "detail": side * any(match.seats)}
        for seat, side in zip(match.seats, sides, strict=True)
    ]


def _play_view(match: Match) -> View:
    hint, step, verdict = match.hint, match.live.opening_step, match.live.verdict
    return {
        "awaitsPerson": match.awaits_person,
        "hasPerson": match.has_person,
        "isPaused": match.is_paused,
        "wantsHint": match.wants_hint,
        "stonesToPlace": step.stones if step and match.live.opening_rule == SWAP2 else 0,
        "isCounted": bool(verdict and verdict.owners is not None),
        "canUndo": match.turns_after_undo is not None,
        "canRedo": match.can_redo,
        "toPlay": match.live.position.to_play,
        "clocks": match.clock_views(),
        "isTimed": match.is_timed,
        "spent": match.clocks and match.clocks.spent,
        "hint": move_view(match.live.position, hint)
        if isinstance(hint, int)
        else hint and {"move": hint, "cell": None},
    }
