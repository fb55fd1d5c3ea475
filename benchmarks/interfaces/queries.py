"""JSON queries: one position, many unrelated ones, and every turn of a game."""

from contextlib import ExitStack

from plyzero.engine.games import make_game
from plyzero.engine.position import Position

from ..shared.engines import JsonEngine, Query, katago_config, ours, query_of
from ..shared.games import sampled_game
from .trial import Row, Rows, Trial, bare_network, median_of

OPEN_QUERIES, VISITS = 64, 40
LONG_GAMES = {"hex": 60, "go": 200}  # moves
KATAGO_KEYS = {"numAnalysisThreads": 2, "nnMaxBatchSize": 8, "nnCacheSizePowerOfTwo": 18}


def batches_of(kind: str, name: str, turns: int) -> tuple[str, list[Position], list[list[Query]]]:
    """Its description, its positions, and the queries of each turn."""
    game = make_game(name)
    if kind == "game":
        end = (line := sampled_game(game, LONG_GAMES[name]))[-1]
        query = query_of(0, end, maxVisits=VISITS, analyzeTurns=list(range(len(line))))
        return f"Every turn of {end.ply} moves, at {VISITS} visits", line, [[query]]
    count, visits = (turns, 1) if kind == "one" else (OPEN_QUERIES, VISITS)
    ends = [sampled_game(game, 10 + seed % 20, seed)[-1] for seed in range(count)]
    queries = [query_of(number, end, maxVisits=visits) for number, end in enumerate(ends)]
    if kind == "one":
        return "One query of one visit", ends, [[query] for query in queries]
    return f"{count} queries of {visits} visits", ends, [queries]


def rows_of(trial: Trial, name: str, model: str | None = None) -> Rows:
    game, title = make_game(name), f"JSON, {name.title()}{' with `b6c96`' * bool(model)}"
    with ExitStack() as stack:
        commands = [ours(game, "analysis", *(["-model", model] if model else []))]
        if model and trial.has("KataGo's time", "katago"):
            config = stack.enter_context(katago_config(**KATAGO_KEYS))
            commands.append([trial.paths["katago"], "analysis", "-config", config, "-model", model])
        engines = [stack.enter_context(JsonEngine(command)) for command in commands]
        for kind in trial.cases("one", "many", "game"):
            given, positions, turns = batches_of(kind, name, trial.turns)
            warming = query_of("", sampled_game(game, 5)[-1], maxVisits=turns[0][0]["maxVisits"])
            for engine in engines:
                engine.answer([warming])
            timing, *theirs = (median_of(map(engine.answer, turns)) for engine in engines)
            rivals = {} if kind == "one" else bare_network(positions, timing.nodes, model)
            rivals |= {"KataGo": theirs[0].cpu_seconds} if theirs else {}
            yield Row(title, given, timing, rivals)


def rows(trial: Trial) -> Rows:
    for name in trial.cases("hex", "go"):
        yield from rows_of(trial, name)
    if trial.has("JSON with `b6c96`", "b6c96"):
        yield from rows_of(trial, "go", str(trial.paths["b6c96"]))
