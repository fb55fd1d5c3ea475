"""Matches against other programs and the baselines, on one core. They need a quiet machine.

Each is a `plyzero match`, whose command goes to stderr. A stopped one goes on when it is run again.
"""

import io
import json
import re
import shlex
import string
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import click

from plyzero.cli.match import match
from plyzero.cli.process import invoke

from .shared import peers
from .shared.engines import write_katago_config
from .shared.tables import Table, figure
from .shared.timing import on_one_core

FOLDER = Path(__file__).parent


class Match(NamedTuple):
    """In the last three, `{name}` stands for the path that the option of that name gives."""

    title: str
    against: str
    games: int
    player: str
    opponent: str
    flags: str

    @property
    def needs(self) -> set[str]:
        fields = string.Formatter().parse(" ".join(self[-3:]))
        return {name for _, name, _, _ in fields if name} - {"here", "config"}

    def words(self, **paths: object) -> list[str]:
        """A program's command line is split again, and our own player's network is not."""
        quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
        players = self.player.format(**paths), self.opponent.format(**quoted)
        return [*players, *shlex.split(self.flags.format(**quoted))]


HEX = "--openings {here}/hex-even-openings.txt"
HEX_13 = "--boardsize 13 --openings {here}/hex13-even-openings.txt"
GO, GO_9 = "--game go", "--game go --boardsize 9"
MOHEX = "{mohex} --use-logfile 0; param_mohex max_time "
GNU_GO = "{gnugo} --mode gtp --chinese-rules --positional-superko --level 10"
KATAGO = "{katago} gtp -config {config} -model {b6c96}"
STOCKFISH = "uci:{stockfish},UCI_LimitStrength=true,UCI_Elo="
CHESS = "--game chess --time 0.3 --resign 4 600 --openings {here}/chess-even-openings.txt"
LC0 = "uci:{lc0} --weights={maia_1900},Backend=eigen,Threads=1,MoveOverheadMs=0"
FAIRY = "usi:{fairy_stockfish},nodes="
SHOGI = "--game shogi --time 0.3 --openings {here}/shogi-even-openings.txt"
# fmt: off
MATCHES = (
    Match("Hex, 1 s", "MoHex, 1 s", 20, "hex", MOHEX + "1", f"--time 1 {HEX}"),
    Match("Hex, 0.1 s", "MoHex, 10 s", 30, "hex", MOHEX + "10,time=10", f"--time 0.1 {HEX}"),
    Match("Hex, 13x13, 1 s", "MoHex, 1 s", 40, "hex", MOHEX + "1", f"--time 1 {HEX_13}"),
    Match("Hex, raw policy", "HexHex's raw policy", 200, "hex,use_solver=0", "gtp:{hexhex}",
          f"--simulations 1 {HEX}"),
    Match("Hex, 0.25 s", "Itself with no solver", 96, "hex", "hex,use_solver=0",
          "--time 0.25 --openings {here}/hex-openings.txt"),
    Match("Go, 0.5 s", "GNU Go, level 10", 20, "go", GNU_GO, f"{GO} --time 0.5"),
    Match("Go, 9x9, 0.3 s", "KataGo with `b6c96`, 0.3 s", 40, "go", KATAGO, f"{GO_9} --time 0.3"),
    Match("Go, 0.3 s", "The raw policy of `b6c96`", 12, "go", KATAGO + ",nodes=1",
          f"{GO} --time 0.3"),
    Match("Go, 9x9, with `b6c96`, 0.1 s", "KataGo with the same", 100, "{b6c96}",
          KATAGO + " -override-config chosenMoveTemperature=0,chosenMoveTemperatureEarly=0",
          f"{GO_9} --time 0.1"),
    Match("Go, with `b10c128`, 0.1 s", "GNU Go, level 10", 12, "{b10c128}", GNU_GO,
          f"{GO} --time 0.1"),
    Match("Gomoku, 0.3 s", "Rapfi, 0.3 s", 40, "gomoku", "gomocup:{rapfi}",
          "--game gomoku --time 0.3 --openings {gomoku_openings}"),
    Match("Chess, 0.3 s", "Stockfish at `UCI_Elo` 2200", 40, "chess", STOCKFISH + "2200", CHESS),
    Match("Chess, 0.3 s", "Stockfish at `UCI_Elo` 2400", 24, "chess", STOCKFISH + "2400", CHESS),
    Match("Chess, 0.3 s", "lc0 with `maia-1900`", 20, "chess", LC0, CHESS),
    Match("Chess, with `maia-1900`, 0.3 s", "lc0 with the same", 40, "{maia_1900}", LC0, CHESS),
    Match("Shogi, 0.3 s", "Fairy-Stockfish, 2,000 nodes", 20, "shogi", FAIRY + "2000", SHOGI),
    Match("Shogi, 0.3 s", "Fairy-Stockfish, 20,000 nodes", 16, "shogi", FAIRY + "20000", SHOGI),
    Match("Shogi, 0.3 s", "Fairy-Stockfish, 100,000 nodes", 20, "shogi", FAIRY + "100000", SHOGI),
    Match("Shogi, 0.3 s", "Fairy-Stockfish, 500,000 nodes", 12, "shogi", FAIRY + "500000", SHOGI),
    Match("Gardner chess, 32 simulations", "`playouts`, 32", 16, "engine", "playouts",
          "--game gardner-chess --simulations 32"),
    Match("Animal shogi, 32 simulations", "`playouts`, 32", 40, "engine", "playouts",
          "--game animal-shogi --simulations 32"),
)
# fmt: on


def played(words: list[str]) -> dict[str, Any]:
    click.echo(f"plyzero match {shlex.join(words)}", err=True)
    with redirect_stdout(printed := io.StringIO()):
        invoke(match, "match", [*words, "--json"])
    return json.loads(printed.getvalue())


def cells_of(figures: dict[str, Any]) -> list[str]:
    (pairing,) = figures["pairings"]
    low, high = pairing["score_interval"]
    counts = "{wins}, {draws}, {losses}".format(**pairing)
    if forfeits := sum(player["forfeits"] for player in figures["players"]):
        counts += f"; {forfeits} by forfeit"
    seconds = ", ".join(figure(player["seconds_per_move"]) for player in figures["players"])
    return [counts, f"{pairing['score']:.0%} ({low:.0%} to {high:.0%})", seconds]


@click.command(help=__doc__)
@click.option("--only", default="", help="A pattern for a row's first two cells.")
@click.option("--games", type=int, help="Of each match.  [default: as in the manual]")
@click.option("--out", type=Path, default="benchmark-matches", help="For the matches' folders.")
@peers.programs("mohex", "hexhex", "gnugo", "katago", "rapfi")
@peers.programs("stockfish", "fairy-stockfish", "lc0")
@peers.networks("b6c96", "b10c128", "maia-1900")
@click.option("--gomoku-openings", type=peers.FILE, help="Even ones, since Black wins most others.")
def main(only: str, games: int | None, out: Path, **paths: object) -> None:
    table = Table("plyzero", "Against", "Won, drawn, lost", "Score", "Seconds used a move by each")
    out.mkdir(parents=True, exist_ok=True)
    config = write_katago_config(out)
    for row in MATCHES:
        name = f"{row.title} against {row.against}"
        if re.search(only, name) and peers.at_hand(
            name, **{k: paths[k] for k in sorted(row.needs)}
        ):
            words = row.words(here=FOLDER, config=config, **paths)
            folder = out / "-".join(re.findall(r"[\w.]+", name.lower()))
            with on_one_core():
                figures = played([*words, "--games", str(games or row.games), "--out", str(folder)])
            table.row(row.title, row.against, *cells_of(figures))
