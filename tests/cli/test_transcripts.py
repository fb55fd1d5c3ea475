"""The real process, driven as HexGui, benzene's twogtp and Sabaki drive it."""

import re
from contextlib import contextmanager

from support import figures_of, run_plyzero, start_plyzero


class Conversation:
    def __init__(self, process):
        self.process = process

    def write(self, line):
        print(line, file=self.process.stdin, flush=True)

    def read_block(self):
        lines = []
        while (line := self.process.stdout.readline()) != "\n":
            assert line, self.process.stderr.read()
            lines.append(line)
        return "".join(lines)

    def __call__(self, *lines):
        for line in lines:
            self.write(line)
            reply = self.read_block()
            assert reply.startswith("= "), reply
        return reply[2:].strip()


@contextmanager
def engine(*flags):
    with start_plyzero(*flags) as process:
        try:
            yield (ask := Conversation(process))
            ask("quit")
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_hexguis_sequence_with_a_swap_and_live_graphics():
    with engine() as ask:
        assert ask("name") == "plyzero"
        ask("version", "hexgui-analyze_commands", "boardsize 11 11", "clear_board", "clear_board")
        ask("showboard", "param_game allow_swap 1", "param max_simulations 100")
        assert ask("play black g5", "showboard", "genmove white") == "swap-pieces"
        ask("showboard", "play black g5", "genmove white")
        assert " 7\\.  .  .  .  W" in ask("undo", "undo", "showboard")
        # A person's swap, and then a set-up in row order.
        assert ask("clear_board", "play white b1", "genmove black") != "swap-pieces"
        ask("clear_board", "play white a1", "play white b1", "play black a2", "genmove black")

        ask("param_mohex use_livegfx 1", "param max_simulations 100000000", "param max_time 0")
        ask.write("genmove white")
        layout = r"gogui-gfx:\nuct\nVAR W \w+.*\nINFLUENCE \w+ [\d.]+.*\nLABEL \w+ \d+.*\nTEXT .+\n"
        assert re.fullmatch(layout, ask.read_block())
        ask.write("# interrupt")
        while (block := ask.read_block()).startswith("gogui-gfx:"):
            pass
        assert re.fullmatch(r"= [a-k]\d+\n", block)


def test_twogtps_sequence_with_a_swap(tmp_path):
    (config := tmp_path / "both.htp").write_text(
        "param_game allow_swap 1\nparam_mohex max_games 50\n"
    )
    flags = [
        ("--config", config, "--seed", n, "--logfile-name", tmp_path / f"{n}.log") for n in (1, 2)
    ]
    with engine(*flags[0]) as black, engine(*flags[1]) as white:
        for ask in (black, white):
            ask("boardsize 4 4", "name", "version", "play b c2")
        assert white("genmove w") == "swap-pieces"
        black("play w swap-pieces")
        mover, other, colour = black, white, "w"  # they have traded colours
        while True:
            move = mover(f"genmove {colour}")
            other(f"play {colour} {move}")
            if move == "resign":
                break
            mover, other, colour = other, mover, "bw"[colour == "b"]
        assert black("showboard") == white("showboard")
        assert re.search(r" 2\\\S  \S  B", black("showboard"))
        assert black("final_score") == white("final_score") == "BW"[colour == "b"] + "+"
    assert "simulations" in (tmp_path / "1.log").read_text()


def test_streamed_analysis_stops_on_any_input():
    block = r"info move (\w+) visits \d+ winrate {0}( \w+ -?[\d.]+)* order \d+ pv \1( [a-k]\d+)*"
    with engine("--quiet") as ask:
        for command, number, stop in (("lz", r"\d+", ""), ("kata", r"[01]\.\d+", "# interrupt")):
            ask.write(f"7 {command}-analyze B 10 allow B a1,b2 1")
            assert ask.process.stdout.readline() == "=7\n"
            report = ask.process.stdout.readline()
            assert re.match(block.format(number), report)
            assert set(re.findall(r"move (\w+)", report)) <= {"a1", "b2"}
            ask.write(stop)
            assert all(line.startswith("info ") for line in ask.read_block().splitlines())

        ask("clear_board", "param max_simulations 200")
        ask.write("kata-genmove_analyze b 10")
        first, *reports, last = ask.read_block().splitlines()
        assert first == "=" and reports[-1].startswith(f"info move {last.removeprefix('play ')} ")
        assert ask("showboard").count("B") == 1


def test_doctor_prints_a_command_for_each_gui():
    figures = figures_of("doctor", "--boardsize", 4, run=run_plyzero)
    assert figures["HexGui"].startswith("hexgui -program ") and "(warm)" in figures["cache"]
    assert figures["network"].endswith("hex.safetensors")
