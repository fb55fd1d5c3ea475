"""KaTrain's own classes at work. Arguments: review or play, program, network, human network."""

import json
import random
import sys
import time

task, program, network, *human = sys.argv[1:]
del sys.argv[1:]  # Kivy would take them for its own

from katrain.core import constants  # noqa: E402
from katrain.core.ai import generate_ai_move  # noqa: E402
from katrain.core.base_katrain import KaTrainBase  # noqa: E402
from katrain.core.engine import KataGoEngine  # noqa: E402
from katrain.core.game import Game, KaTrainSGF  # noqa: E402

GAME = "(;GM[1]SZ[9]KM[6.5]RU[Japanese];B[ee];W[gc];B[cg];W[aa];B[fc];W[gd];B[];W[ge])"
HANDICAP = "(;GM[1]SZ[9]KM[0.5]RU[Chinese]HA[3]AB[cg][gc][gg]PL[W])"
errors = []


class KaTrain(KaTrainBase):
    def log(self, message, level=0):
        is_shown = level == constants.OUTPUT_KATAGO_STDERR and "error" in message.lower()
        is_warning = "'warning':" in message
        if is_shown or is_warning or (level == constants.OUTPUT_ERROR and "died" not in message):
            # KaTrain complains of any board but 19x19, and then plays on it.
            errors.extend([message] * ("!= 362" not in message))

    def __call__(self, *arguments):
        errors.append(str(arguments))


def analysed(nodes):
    while not errors and not all(node.analysis_complete for node in nodes):
        time.sleep(0.01)
    return nodes


def move_by(game, strategy):
    return generate_ai_move(game, strategy, katrain.config(f"ai/{strategy}"))


def review():
    game = Game(katrain, engine, move_tree=KaTrainSGF.parse_sgf(GAME))
    game.redo(100)
    nodes = analysed(game.current_node.nodes_from_root)
    move, _ = move_by(game, constants.AI_DEFAULT)
    return {
        "points_lost": [node.points_lost for node in nodes[1:]],
        "ownership": len(nodes[-1].ownership),
        "move": [move.player, move.gtp()],
    }


def play():
    random.seed(0)
    game = Game(katrain, engine, move_tree=KaTrainSGF.parse_sgf(HANDICAP))
    players, thoughts = {"B": constants.AI_HUMAN, "W": constants.AI_HANDICAP}, {"B": [], "W": []}
    while not errors and not game.end_result and game.current_node.depth < 400:
        move, node = move_by(game, players[game.current_node.next_player])
        thoughts[move.player].append(node.ai_thoughts)
    (last,) = analysed([game.current_node])
    return {"is_over": bool(game.end_result), "black_lead": last.score, "thoughts": thoughts}


katrain = KaTrain(force_package_config=True)
ours = {"katago": program, "model": network, "humanlike_model": "".join(human), "fast_visits": 8}
ours["max_visits"] = {"review": 30, "play": 8}[task]
engine = KataGoEngine(katrain, katrain.config("engine") | ours)
figures = {"review": review, "play": play}[task]()
engine.shutdown(finish=True)
print(json.dumps(figures | {"errors": errors}))
