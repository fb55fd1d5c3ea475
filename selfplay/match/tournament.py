"""Plays the games that a match still lacks, on several threads, and sums them up."""

import itertools
import queue
import threading
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...engine.records.formats import SUFFIXES, text_in
from .fixtures import pairings_of
from .players import Player
from .ratings import SPRT_BOUND, HeadToHead, ratings
from .referee import Fixture, PlayedGame, play_games
from .results import Entry, MatchResults

STOP_SECONDS = 1.0

Lineup = Mapping[str, Player]


def play_match(
    lineups: Sequence[Lineup], fixtures: Iterator[Fixture], results: MatchResults
) -> Generator[Entry, None, None]:
    """Each lineup has a thread. Yields each game once it is in the results. Closing the generator
    stops all players."""
    played = {entry.number for entry in results.entries}
    remaining = (fixture for fixture in fixtures if fixture.number not in played)
    if (first := next(remaining, None)) is None:
        return
    remaining = itertools.chain([first], remaining)
    taking, stopped = threading.Lock(), threading.Event()
    news: queue.SimpleQueue[tuple[PlayedGame, threading.Event] | Exception | None]
    news = queue.SimpleQueue()

    def next_fixture() -> Fixture | None:
        with taking:
            return next(remaining, None)

    def referee(players: Lineup) -> None:
        try:
            for game in play_games(players, next_fixture, stopped.is_set):
                news.put((game, is_stored := threading.Event()))
                # Writing it would otherwise slow the next game's first moves, on the clock.
                while not is_stored.wait(STOP_SECONDS / 10) and not stopped.is_set():
                    pass
        except Exception as error:
            news.put(error)
        finally:
            _close(players)
            news.put(None)

    referees = [threading.Thread(target=referee, args=(players,)) for players in lineups]
    try:
        if first.conditions.clocks:
            _compile_for(first, lineups[0])
        for thread in referees:
            thread.start()
        for _ in referees:
            while (item := news.get()) is not None:
                if isinstance(item, Exception):
                    raise item
                yield results.add(item[0])
                item[1].set()
    finally:
        stopped.set()
        for players in lineups:
            _close(players)
        # One that is compiling cannot be stopped. Python still waits for it at an orderly exit.
        deadline = time.monotonic() + STOP_SECONDS
        for thread in filter(threading.Thread.is_alive, referees):
            thread.join(max(deadline - time.monotonic(), 0))


def _compile_for(fixture: Fixture, players: Lineup) -> None:
    """What players, referee and records need. Later it would be on somebody's clock."""
    live = fixture.live_game()
    live.play(live.position.legal_actions[0])
    record = replace(live.record(), fen=live.tree.root.text("FEN"))
    text_in(SUFFIXES[live.game.record_suffix], [record])
    for player in players.values():
        player.compile(live.position)


def _close(players: Lineup) -> None:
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


def summary(
    entries: Sequence[Entry], names: Sequence[str], gauntlet: bool = False
) -> dict[str, Any]:
    results = [entry.result for entry in entries]
    rated = ratings(results, names, gauntlet)
    players = [
        {"name": name, "elo": rated[name].elo, "elo_margin": rated[name].margin}
        | _conduct(entries, name)
        for name in names
    ]
    pairings, crosstable = [], {name: {} for name in names}
    for name, opponent in pairings_of(names, gauntlet):
        games = HeadToHead.of(results, name, opponent)
        count, points = len(games.points), sum(games.points)
        crosstable[name][opponent] = {"points": points, "games": count}
        crosstable[opponent][name] = {"points": count - points, "games": count}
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
    return {
        "games": len(entries),
        "players": players,
        "pairings": pairings,
        "crosstable": crosstable,
    }


def _conduct(entries: Sequence[Entry], name: str) -> dict[str, Any]:
    own = [(e, (e.black, e.white).index(name)) for e in entries if name in (e.black, e.white)]
    lost = [entry for entry, _ in own if entry.result.points(name) == 0]
    moves = sum(entry.moves_made[colour] for entry, colour in own)
    return {
        "games": len(own),
        "points": sum(entry.result.points(name) for entry, _ in own),
        "forfeits": sum(entry.is_forfeit for entry in lost),
        "time_losses": sum(entry.ending == "time" for entry in lost),
        "seconds_per_game": sum(e.seconds[colour] for e, colour in own) / max(len(own), 1),
        "longest_game_seconds": max((e.seconds[colour] for e, colour in own), default=0),
        "seconds_per_move": sum(entry.seconds[colour] for entry, colour in own) / max(moves, 1),
    }
