"""KaTrain's own engine class reviews a game and plays a move. Arguments: program, network."""

import json
import sys
import time

program, network = sys.argv[1:]
del sys.argv[1:]  # Kivy would take them for its own

from katrain.core.ai import generate_ai_move  # noqa: E402
from katrain.core.base_katrain import KaTrainBase  # noqa: E402
from katrain.core.constants import AI_DEFAULT, OUTPUT_ERROR  # noqa: E402
from katrain.core.engine import KataGoEngine  # noqa: E402
from katrain.core.game import Game, KaTrainSGF  # noqa: E402

GAME = "(;GM[1]SZ[9]KM[6.5]RU[Japanese];B[ee];W[gc];B[cg];W[aa];B[fc];W[gd];B[];W[ge])"
errors = []


class KaTrain(KaTrainBase):
    def log(self, message, level=0):
        if level == OUTPUT_ERROR and "died" not in message:
            errors.append(message)

    def __call__(self, *arguments):
        errors.append(str(arguments))


katrain = KaTrain(force_package_config=True)
ours = {"katago": program, "model": network, "max_visits": 30, "fast_visits": 8}
engine = KataGoEngine(katrain, katrain.config("engine") | ours)
game = Game(katrain, engine, move_tree=KaTrainSGF.parse_sgf(GAME))
game.redo(100)
nodes = game.current_node.nodes_from_root
while not errors and not all(node.analysis_complete for node in nodes):
    time.sleep(0.1)
move, _ = generate_ai_move(game, AI_DEFAULT, katrain.config(f"ai/{AI_DEFAULT}"))
figures = {
    "points_lost": [node.points_lost for node in nodes[1:]],
    "ownership": len(nodes[-1].ownership),
    "move": [move.player, move.gtp()],
    "errors": errors,
}
engine.shutdown(finish=True)
print(json.dumps(figures))
