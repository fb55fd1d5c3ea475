"""Installs plyzero into a new environment, and plays with it from another folder.

Usage: check_install.py [SOURCE]. SOURCE is anything that pip takes, such as a git URL. Without one
a wheel is built, by way of a source archive. $PYTHON names the environment's interpreter, and so
chooses the release of JAX.
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
PATIENCE_SECONDS = 600
LIST_GAMES = """
from plyzero.engine.games import GAMES
from plyzero.engine.support.tensors import header_of
from plyzero.models.catalogue import SHIPPED_FOLDER
print(SHIPPED_FOLDER)
print(*GAMES)
print(*(header_of(path)["game"] for path in sorted(SHIPPED_FOLDER.iterdir())))
"""
MOVES = {"hex": r"[a-k](1[01]|[1-9])", "go": r"[A-HJ-T](1\d|[1-9])"}
ANY_MOVE = r"(?!resign|pass)\w+"


def output_of(*command: str | Path, stdin: str = "") -> str:
    result = subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False
    )
    require(result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def require(condition: object, fault: str) -> None:
    if not condition:
        sys.exit(f"check_install: {fault}")


def check_games(programs: Path) -> None:
    folder, games, networks = output_of(programs / "python", "-c", LIST_GAMES).splitlines()
    require(Path(folder).is_relative_to(programs.parent), f"the networks came from {folder}")
    shipped = sorted(path.stem for path in (ROOT / "models" / "weights").iterdir())
    require(networks.split() == shipped, f"it has the networks {networks}, not {shipped}")
    require(set(shipped) <= set(games.split()), f"it has only the games {games}")
    script = "param max_time 0\nparam max_simulations 20\ngenmove {}\nnn_load\n"

    def play(game: str) -> None:
        first = "w" if game.endswith("chess") else "b"
        replies = output_of(programs / "plyzero", "--game", game, stdin=script.format(first))
        is_move = re.match(rf"= \n\n= \n\n= {MOVES.get(game, ANY_MOVE)}\n", replies)
        has_its_network = game not in shipped or f"{os.sep}{game}.safetensors" in replies
        require(is_move and has_its_network, f"{game} answered {replies!r}")

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(play, games.split()))
    about = output_of(programs / "pbrain-plyzero", stdin="ABOUT\n")
    require('name="plyzero"' in about, f"the brain answered {about!r}")


def check_tuned_path(programs: Path) -> None:
    tests = [ROOT / "tests" / "engine" / name for name in ("support", "search/test_tree.py")]
    chosen = ("-k", "test_compiling or copies_no_array", "-p", "no:cacheprovider")
    output_of(programs / "python", "-P", "-m", "pytest", *tests, *chosen)
    doctor = (programs / "plyzero", "doctor", "--json", "--game", "go", "--boardsize", "19")
    figures = json.loads(output_of(*doctor))
    require(figures["path"].startswith("tuned"), f"the search's path is {figures['path']}")
    print(f"plyzero {figures['plyzero']}: {figures['path']}")


def check_page(programs: Path) -> None:
    command = [programs / "plyzero", "web", "--no-open", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = re.findall(r"http://\S+", server.stdout.readline())[0]
            fetch = build_opener(ProxyHandler({})).open
            for path in (ROOT / "protocol" / "web" / "static").iterdir():
                served = fetch(f"{address}static/{path.name}", timeout=PATIENCE_SECONDS).read()
                require(served == path.read_bytes(), f"the page's {path.name} differs")
            games = json.load(fetch(f"{address}api/menu", timeout=PATIENCE_SECONDS))["games"]
            require(games[0]["networks"][0] == "hex", f"the page offers {games[0]}")
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        scratch = Path(name).resolve()
        if not (sources := sys.argv[1:]):
            output_of(sys.executable, "-m", "build", "--outdir", scratch, ROOT)
            sources = list(scratch.glob("*.whl"))
        output_of(os.environ.get("PYTHON", sys.executable), "-m", "venv", scratch / "environment")
        programs = scratch / "environment" / ("Scripts" if os.name == "nt" else "bin")
        output_of(programs / "python", "-m", "pip", "install", *sources, "pytest", "hypothesis")
        os.environ["PLYZERO_CACHE"] = str(scratch / "cache")
        check_games(programs)
        check_tuned_path(programs)
        check_page(programs)
    print(f"{Path(sources[0]).name} installs, plays every game and serves its page")


if __name__ == "__main__":
    main()
