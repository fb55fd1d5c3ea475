"""Plays out a book's most even first moves, whose searched values may be several points out."""

from ...engine.play.book import Book, Line
from ...engine.search.evaluators import Evaluator
from .stream import SelfPlay, SelfPlayConfig

OPENINGS_TRIED = 6
GAMES_AT_ONCE = 64


def try_an_opening(book: Book, evaluator: Evaluator, games: int) -> bool:
    """Some games of the most even one that has had fewer than that many. False if none has."""
    firsts: list[Line] = [line for line in book.entries if len(line) == 1]
    firsts.sort(key=lambda line: abs(book.value(line)))
    for line in firsts[:OPENINGS_TRIED]:
        points, played = book.trials.get(line, (0.0, 0))
        if played < games and not (start := book.positions()[line]).is_over:
            count, seed = min(games - played, GAMES_AT_ONCE), (played << 16) + line[0].action + 1
            config = SelfPlayConfig(random_moves=0, played_out_share=0)
            records = SelfPlay(start, config, seed % 2**32, limit=count).play_all(evaluator)
            points += sum((1 + (record.black_value or 0)) / 2 for record in records)
            book.add_trials(line, points, played + count)
            return True
    return False
