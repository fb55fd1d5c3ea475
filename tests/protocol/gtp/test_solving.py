import re

import pytest
from support import wait_until

from plyzero.engine.settings import Settings
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.server import Server

# An empty 11x11 board is far beyond the solver.
HOPELESS = "boardsize 11"


def refusal(server, line):
    succeeded, text = server.execute(parse_request(line))
    assert not succeeded
    return text


def codes(text):
    words = text.split()
    return dict(zip(words[::2], words[1::2], strict=True))


def test_the_winner_and_all_winning_moves(ask):
    assert [ask(f"dfpn-solve-state {word}") for word in ("", "b", "w")] == ["black"] * 2 + ["white"]
    assert ask("dfpn-solver-find-winning b") == "d1 c2 b3 a4"
    assert ask("play b c2", "dfpn-solve-state") == "black"
    assert ask("dfpn-solver-find-winning w") == ""


def test_a_finished_game_has_a_winner_and_no_moves(ask):
    assert ask("play-game a1 b1 a2 b2 a3 b3 a4", "dfpn-solve-state w") == "black"
    assert ask("dfpn-solver-find-winning b") == ask("dfpn-get-pv b") == ""
    assert set(codes(ask("vc-build w")).values()) == {"x"}


def test_the_best_line_keeps_the_win_until_the_table_is_cleared(ask):
    assert ask("play b a1", "dfpn-get-pv w") == ""
    line = ask("dfpn-solve-state w", "dfpn-get-pv w")
    assert line and ask("dfpn-clear-tt", "dfpn-get-pv w") == ""
    assert ask(f"play-game a1 {line}", "dfpn-solve-state") == "white"


def test_a_time_limit_leaves_the_answer_open(ask, server, replies):
    assert ask(HOPELESS, "param_dfpn timelimit 0.05", "dfpn-solve-state b") == "empty"
    assert re.fullmatch(r"([a-k]\d+ ?)+", ask("dfpn-get-pv b"))
    assert "121 moves undecided" in refusal(server, "dfpn-solver-find-winning b")
    assert not replies


def test_hexguis_solve_button_draws_until_it_is_stopped(server, replies):
    def lines():
        yield from (HOPELESS, "param_dfpn use_guifx 1", "dfpn-solve-state black")
        wait_until(lambda: sum("gogui-gfx" in reply for reply in replies) >= 2)
        yield "# interrupt"

    server.serve(lines())
    assert replies[-1] == "= empty\n\n"
    assert re.fullmatch(
        r"gogui-gfx:\ndfpn\nVAR ([BW] \w+ ?)*\nLABEL (\w+ (L|\d+:\d+) ?)+\nTEXT \d+ .*\n\n",
        replies[-2],
    )


def test_the_solvers_settings_can_be_sent_back_and_are_checked(ask, server):
    listing = ask("param_dfpn")
    assert "[bool] use_nn 1" in listing and "[string] timelimit 0" in listing
    for line in listing.split("\n"):
        ask(f"param_dfpn {line.partition(' ')[2]}")
    assert "widening_factor must be" in refusal(server, "param_dfpn widening_factor 2")
    assert "did you mean timelimit" in refusal(server, "param_dfpn time_limit 2")
    assert ask("param_dfpn") == listing


def test_inferior_cells_and_the_must_play_region(ask):
    inferior = codes(ask("boardsize 11", "play b f2", "compute-inferior w"))
    assert inferior["f1"] == inferior["g1"] == "fcb"
    assert all(re.fullmatch(r"f[cd][bw]|i[vd]\[\w+\]", code) for code in inferior.values())
    assert {"id", "iv"} <= {code[:2] for code in inferior.values()}
    assert "x" not in codes(ask("vc-get-mustplay w")).values()

    ask("play-game h2 a1 g4 c11 f6 d11 e8 e10 d9")
    empty = set(ask("all_legal_moves").split()[1:])
    must_play, considered = (
        empty - {*codes(ask(f"{c} w"))} for c in ("vc-get-mustplay", "vc-build")
    )
    assert " ".join(sorted(must_play)) == "a11 b10 b11 c10 c9 e7 f5 f7 g3 g5 h3"
    assert set() < considered < must_play


def test_connections_are_listed_with_their_carriers(ask, server):
    ask("play b c2", "play w b3")
    assert "\nblack c2 north full or [ c1 d1 ] [ ]" in ask("vc-between-cells-full b c2 north")
    semis = ask("vc-between-cells-semi b C2 south").split("\n")
    assert "black c2 south semi and [ c3 b4 c4 ] [ ] c3" in semis
    assert ask("vc-between-cells-full b c2 south") == ""
    assert ask("vc-between-cells-full w b3 b2") == "\nwhite b3 b2 full base [ ] [ ]"
    assert "b3 is not black" in refusal(server, "vc-between-cells-full b c2 b3")
    assert "east is not black" in refusal(server, "vc-between-cells-semi b c2 east")
    assert "z9 is not a cell" in refusal(server, "vc-between-cells-full b c2 z9")


def test_groups(ask):
    ask("play-game a1 b2 c1 b3 c2")
    assert [ask(f"group-get {cell}") for cell in ("b3", "c2", "d4")] == ["b3 b2", "c2 a1 c1", "d4"]


@pytest.mark.parametrize(("moves", "result"), [("B2 A1", "draw"), ("B2 A2", "black")])
def test_other_games_are_solved_but_have_no_connections(moves, result):
    server = Server(lambda: Engine("tictactoe", None, None, Settings()), print)
    assert server.execute(parse_request(f"play-game {moves}"))[0]
    assert server.execute(parse_request("dfpn-solve-state")) == (True, result)
    assert "tictactoe has no virtual connections" in refusal(server, "vc-build b")
