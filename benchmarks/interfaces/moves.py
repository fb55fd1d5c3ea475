"""A move over each text protocol, and a proof over GTP."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from plyzero.engine.games import make_game
from plyzero.models.catalogue import shipped_names

from ..shared.engines import Engine, GomocupEngine, UciEngine, UsiEngine, katago_config, ours
from ..shared.games import sampled_game
from ..shared.peers import PBRAIN, PLYZERO
from .trial import Row, Rows, Trial, bare_network, median_of

EARLY, SEARCH = 6, 1000  # moves, and simulations


class Protocol(NamedTuple):
    title: str
    game: str
    long_game: int  # moves
    client: Callable[..., Engine]
    command: tuple[str, ...]
    peer: str = ""
    option: str = ""  # the peer's


PROTOCOLS = {
    "gtp-hex": Protocol("GTP, Hex", "hex", 60, Engine, PLYZERO, "MoHex", "mohex"),
    "gtp-go": Protocol(
        "GTP, Go", "go", 250, Engine, (*PLYZERO, "--game", "go"), "KataGo with `b6c96`", "katago"
    ),
    "uci": Protocol("UCI", "chess", 200, UciEngine, (*PLYZERO, "uci"), "Stockfish", "stockfish"),
    "usi": Protocol(
        "USI", "shogi", 200, UsiEngine, (*PLYZERO, "usi"), "Fairy-Stockfish", "fairy_stockfish"
    ),
    "gomocup": Protocol("Gomocup", "gomoku", 100, GomocupEngine, PBRAIN, "Rapfi", "rapfi"),
}


def peer_of(protocol: Protocol, trial: Trial, stack: ExitStack) -> Engine | None:
    is_katago = protocol.option == "katago"
    if not trial.has(f"{protocol.peer}'s time", protocol.option, *["b6c96"] * is_katago):
        return None
    flags = ["--use-logfile", 0] if protocol.option == "mohex" else []
    if is_katago:
        config = stack.enter_context(katago_config())
        flags = ["gtp", "-config", config, "-model", trial.paths["b6c96"]]
    return stack.enter_context(protocol.client([trial.paths[protocol.option], *flags]))


def rows(protocol: Protocol, trial: Trial) -> Rows:
    """Each turn has another game. With one simulation, the time is that of the interface itself."""
    game = make_game(protocol.game)
    with ExitStack() as stack:
        own = stack.enter_context(protocol.client(protocol.command))
        peer = peer_of(protocol, trial, stack)
        for plies, nodes in trial.cases((EARLY, 1), (protocol.long_game, 1), (EARLY, SEARCH)):
            lines = [sampled_game(game, plies, seed) for seed in range(1 + trial.turns)]
            timing, rivals = median_of([own.move(line[-1], nodes) for line in lines][1:]), {}
            if nodes == 1 and peer:
                theirs = median_of([peer.move(line[-1], nodes) for line in lines][1:])
                rivals = {protocol.peer: theirs.cpu_seconds}
            elif nodes > 1 and game.family in shipped_names(game):
                rivals = bare_network([line[-1] for line in lines], timing.nodes)
            count = f"{timing.nodes:,} simulations" if nodes > 1 else "one simulation"
            played = min(line[-1].ply for line in lines[1:])
            yield Row(protocol.title, f"{played} moves, then {count}", timing, rivals)


def solver_rows(trial: Trial) -> Rows:
    with ExitStack() as stack:
        engines = [stack.enter_context(Engine(ours(make_game("hex"))))]
        engines += filter(None, [peer_of(PROTOCOLS["gtp-hex"], trial, stack)])
        for size, command, given in trial.cases(
            (5, "dfpn-solve-state", "The winner of 5x5"),
            (6, "dfpn-solver-find-winning", "Every winning opening of 6x6"),
        ):
            timings = []
            for engine in engines:
                engine.send_all([f"boardsize {size}", "dfpn-solve-state black", "dfpn-clear-tt"])
                timings.append(engine.timed(partial(engine.send, f"{command} black")))
            rivals = {"MoHex": timings[1].cpu_seconds} if timings[1:] else {}
            yield Row("The solver", given, timings[0], rivals)
