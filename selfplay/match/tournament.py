"""Plays the games that a match still lacks, on several threads, and sums them up."""

import itertools
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any

from .players import Player
from .ratings import SPRT_BOUND, HeadToHead, ratings
from .referee import Fixture, PlayedGame, play_games
from .results import Entry, MatchResults

STOP_SECONDS = 1.0

# Called once for each thread, with the thread's number.
PlayerFactory = Callable[[int], Player]


def play_match(
    factories: Mapping[str, PlayerFactory],
    fixtures: Iterator[Fixture],
    results: MatchResults,
    threads: int,
) -> Generator[Entry, None, None]:
    """Yields each game once it is in the results. Closing the generator stops all players."""
    played = {entry.number for entry in results.entries}
    remaining = (fixture for fixture in fixtures if fixture.number not in played)
    taking, stopped = threading.Lock(), threading.Event()
    news: queue.SimpleQueue[PlayedGame | Exception | None] = queue.SimpleQueue()
    lineups = [{name: make(index) for name, make in factories.items()} for index in range(threads)]

    def next_fixture() -> Fixture | None:
        with taking:
            return next(remaining, None)

    def referee(players: dict[str, Player]) -> None:
        try:
            for game in play_games(players, next_fixture, stopped.is_set):
                news.put(game)
        except Exception as error:
            news.put(error)
        finally:
            _close(players)
            news.put(None)

    referees = [threading.Thread(target=referee, args=(players,)) for players in lineups]
    try:
        for thread in referees:
            thread.start()
        for _ in referees:
            while (item := news.get()) is not None:
                if isinstance(item, Exception):
                    raise item
                yield results.add(item)
    finally:
        stopped.set()
        for players in lineups:
            _close(players)
        # One that is compiling cannot be stopped. Python still waits for it at an orderly exit.
        deadline = time.monotonic() + STOP_SECONDS
        for thread in filter(threading.Thread.is_alive, referees):
            thread.join(max(deadline - time.monotonic(), 0))


def _close(players: dict[str, Player]) -> None:
    for player in players.values():
        player.close()


def sequential_test(
    entries: Sequence[Entry], names: Sequence[str], bounds: tuple[float, float]
) -> dict[str, Any]:
    """Is the first player better by the upper Elo bound (H1), or only by the lower (H0)?"""
    results = HeadToHead.of((entry.result for entry in entries), *names)
    ratio = results.log_likelihood_ratio(*bounds)
    accepted = "H1" if ratio >= SPRT_BOUND else "H0" if ratio <= -SPRT_BOUND else None
    return {"elo_bounds": bounds, "llr": ratio, "llr_bound": SPRT_BOUND, "accepted": accepted}


def summary(entries: Sequence[Entry], names: Sequence[str]) -> dict[str, Any]:
    results = [entry.result for entry in entries]
    rated = ratings(results, names)
    players = [
        {"name": name, "elo": rated[name].elo, "elo_margin": rated[name].margin}
        | _conduct(entries, name)
        for name in names
    ]
    pairings = []
    for name, opponent in itertools.combinations(names, 2):
        games = HeadToHead.of(results, name, opponent)
        pairings.append(
            {
                "player": name,
                "opponent": opponent,
                "wins": games.points.count(1),
                "losses": games.points.count(0),
                "draws": games.points.count(0.5),
                "score": games.score,
                "score_interval": games.score_interval(),
                "elo": games.elo,
                "elo_interval": games.elo_interval(),
            }
        )
    return {"games": len(entries), "players": players, "pairings": pairings}


def _conduct(entries: Sequence[Entry], name: str) -> dict[str, Any]:
    own = [(e, (e.black, e.white).index(name)) for e in entries if name in (e.black, e.white)]
    moves = sum(entry.moves_made[colour] for entry, colour in own)
    return {
        "games": len(own),
        "points": sum(entry.result.points(name) for entry, _ in own),
        "forfeits": sum(e.ending == "forfeit" and e.result.points(name) == 0 for e, _ in own),
        "seconds_per_game": sum(e.seconds[colour] for e, colour in own) / max(len(own), 1),
        "longest_game_seconds": max((e.seconds[colour] for e, colour in own), default=0),
        "seconds_per_move": sum(entry.seconds[colour] for entry, colour in own) / max(moves, 1),
    }
