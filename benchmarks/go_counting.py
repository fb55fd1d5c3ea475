"""The engine's count of finished games of Go, against those in tab-separated tables.

A table of games has the columns komi, result and moves, for 19x19 under Japanese rules. One of
boards has name, size, black, white, dead, either (stones that may be called dead or alive) and
perhaps rules. `go-life` draws such a table.
"""

from pathlib import Path

import click

from plyzero.engine.games import BLACK, WHITE
from plyzero.engine.settings import Settings
from plyzero.protocol.gtp.engine import Engine

from .shared import peers
from .shared.tables import Table, read_rows, share
from .shared.timing import cpu_seconds

Rows = list[dict[str, str]]


def margin_of(result: str) -> float:
    return float(result[2:] or 0) * (1 if result[0] == "B" else -1)


def count_games(engine: Engine, rows: Rows, name: str, table: Table) -> None:
    pairs, seconds = [], []
    engine.resize("19")
    engine.session.configure({"rules": "japanese"})
    for row in rows:
        engine.session.live.tree.komi = float(row["komi"])
        engine.play_game(row["moves"].split())
        began = cpu_seconds()
        pairs.append((margin_of(engine.score()), margin_of(row["result"])))
        seconds.append(cpu_seconds() - began)
    longest = max(seconds[1:], default=None)  # the first compiles
    table.row(name, "The winner", share([a * b > 0 for a, b in pairs]), longest)
    table.row(name, "The margin within 2 points", share([abs(a - b) <= 2 for a, b in pairs]))
    table.row(name, "The margin exactly", share([a == b for a, b in pairs]))


def judge_boards(engine: Engine, rows: Rows, name: str, table: Table) -> None:
    right = []
    for number, row in enumerate(rows, 2):
        engine.resize(row["size"])
        engine.session.configure({"rules": row.get("rules", "japanese")})
        engine.session.live.tree.komi = 6.5
        colours = {BLACK: row["black"], WHITE: row["white"]}
        engine.set_up([(side, word) for side, words in colours.items() for word in words.split()])
        chains = (chain for status, chain in engine.chains_by_status() if status == "dead")
        differing = {word for chain in chains for word in chain} ^ set(row["dead"].split())
        if wrong := sorted(differing - set(row["either"].split())):
            click.echo(f"{name}, line {number} ({row['name']}): {' '.join(wrong)}", err=True)
        right.append(not wrong)
    table.row(name, "Every dead stone", share(right))


@click.command(help=__doc__)
@click.argument("tables", type=peers.FILE, nargs=-1, required=True)
@click.option("--model", help="[default: the shipped network]")
def main(tables: tuple[Path, ...], model: str | None) -> None:
    engine = Engine("go", "19", model, Settings())
    table = Table("Positions", "Test", "Right", "Seconds at most")
    for file in tables:
        if not (rows := read_rows(file)):
            raise click.BadParameter(f"{file} has no rows")
        (count_games if "moves" in rows[0] else judge_boards)(engine, rows, file.stem, table)
