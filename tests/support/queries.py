"""Queries for KataGo's analysis engine, and how two engines' replies differ."""

import json
import random

GAME = "E5 G4 C4 G6 E7 E3 D3 F7 E8 F8 E2 F2 F3 E4 F4 D4 D5 G3"
RULES = ["chinese", "japanese", "aga", "new zealand", "tromp-taylor", {"ko": "SIMPLE"}]
FLAGS = ("Policy", "Ownership", "OwnershipStdev", "MovesOwnership", "PVVisits")
FAULTS = [
    {"moves": [["B", "E5"], ["W", "E5"]]},
    {"moves": [["B", "A2"], ["B", "B1"], ["W", "A1"]]},
    {"moves": [["B", "Z9"]]},
    {"moves": [["X", "A1"]]},
    {"initialStones": [["B"]]},
    {"initialPlayer": "nobody"},
    {"boardXSize": 1},
    {"analyzeTurns": [7]},
    {"analyzeTurns": [0], "priorities": [1, 2]},
    {"rules": "checkers"},
    {"komi": 0.3},
    {"maxVisits": 0},
    {"includePolicy": "yes"},
    {"overrideSettings": 3},
    {"avoidMoves": [{"player": "B"}]},
    {"allowMoves": [], "avoidMoves": []},
    {"maxVisit": 1},
    {"overrideSettings": {"noSuchKey": 1}},
    {"action": "terminate"},
    {"action": "terminate", "terminateId": "none"},
]


def varied_queries():
    """Thirty good ones, of which most have one visit, and twenty that are wrong or are actions."""
    lots, plain = random.Random(0), {"boardXSize": 9, "boardYSize": 9, "maxVisits": 1}
    for number in range(30):
        moves = [
            ["BW"[turn % 2], cell] for turn, cell in enumerate(GAME.split()[: lots.randrange(18)])
        ]
        query = plain | {f"include{flag}": True for flag in lots.sample(FLAGS, 2)}
        side = lots.choice(["BLACK", "WHITE", "SIDETOMOVE"])
        query |= {"overrideSettings": {"reportAnalysisWinratesAs": side}}
        query |= {"komi": lots.choice([0.5, 7, 6.5])} if number % 3 else {}
        query |= {"maxVisits": 20} if number % 5 == 0 else {}
        if number % 7 == 1:
            query, moves = query | {"initialStones": [["B", "C7"], ["B", "H2"]]}, moves[1:]
        yield query | {"id": f"good {number}", "moves": moves, "rules": RULES[number % len(RULES)]}
    for number, fault in enumerate(FAULTS):
        yield plain | {"id": f"bad {number}", "moves": [], "rules": "chinese"} | fault


def replies_by_id(output):
    replies = map(json.loads, output.splitlines())
    return {(reply["id"], "warning" in reply): reply for reply in replies}


def differences(ours, theirs):
    name = theirs["id"]
    if shape_of(ours) != shape_of(theirs) or ours.get("field") != theirs.get("field"):
        yield name, shape_of(ours), shape_of(theirs)
    elif theirs.get("rootInfo", {}).get("visits") == 1:
        for key, value in theirs["rootInfo"].items():
            # The utility and the weight are each search's own.
            is_compared = isinstance(value, float) and key not in ("utility", "weight")
            if is_compared and abs(value - ours["rootInfo"][key]) > 2e-3:
                yield name, key, ours["rootInfo"][key], value
        for key in {"policy", "ownership"} & theirs.keys():
            if max(abs(a - b) for a, b in zip(ours[key], theirs[key], strict=True)) > 1e-3:
                yield name, key


def shape_of(value):
    if isinstance(value, dict):
        return {key: shape_of(item) for key, item in sorted(value.items()) if key != "isSymmetryOf"}
    return list(map(shape_of, value[:1])) if isinstance(value, list) else type(value).__name__
