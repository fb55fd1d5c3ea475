"""The engine's count of finished games of Go against people's, from tab-separated tables.

GAMES has the columns komi, result and moves, for 19x19 under Japanese rules. BOARDS has size,
black, white, dead and either, the last for stones that may be called dead or alive.
"""

import csv
from pathlib import Path

import click

from plyzero.engine.games import BLACK, WHITE
from plyzero.engine.runtime import configure_jax
from plyzero.engine.settings import Settings
from plyzero.protocol.gtp.engine import Engine

TABLE = click.Path(exists=True, path_type=Path)


def rows_of(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(table.read_text().splitlines(), delimiter="\t", restval=""))


def margin_of(result: str) -> float:
    return float(result[2:] or 0) * (1 if result[0] == "B" else -1)


@click.command(help=__doc__)
@click.argument("games", type=TABLE)
@click.argument("boards", type=TABLE)
@click.option("--model")
def main(games: Path, boards: Path, model: str | None) -> None:
    configure_jax()
    engine, pairs, right = Engine("go", "19", model, Settings(rules="japanese")), [], []
    for row in rows_of(games):
        engine.session.live.tree.komi = float(row["komi"])
        engine.play_game(row["moves"].split())
        pairs.append((margin_of(engine.score()), margin_of(row["result"])))
    print(f"Of {len(pairs)} games: the winner in {sum(a * b > 0 for a, b in pairs)},", end=" ")
    print(f"within 2 points in {sum(abs(a - b) <= 2 for a, b in pairs)}")
    engine.session.live.tree.komi = 6.5
    for row in rows_of(boards):
        engine.resize(row["size"])
        colours = {BLACK: row["black"], WHITE: row["white"]}
        engine.set_up([(side, word) for side, words in colours.items() for word in words.split()])
        chains = (chain for status, chain in engine.chains_by_status() if status == "dead")
        wrong = {word for chain in chains for word in chain} ^ set(row["dead"].split())
        right.append(wrong <= set(row["either"].split()))
    print(f"Of {len(right)} boards: every dead stone in {sum(right)}")


if __name__ == "__main__":
    main()
