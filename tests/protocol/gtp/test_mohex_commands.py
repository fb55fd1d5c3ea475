import re

import pytest
from support import wait_until

from plyzero.engine.play.clock import Clock
from plyzero.protocol.gtp.commands import COMMANDS
from plyzero.protocol.gtp.framing import parse_request


def stones(board):
    """Such as {"b1": "B"}."""
    rows = re.findall(r"(\d+)\\(.*)\\", board)
    cells = {f"{chr(97 + x)}{y}": mark for y, row in rows for x, mark in enumerate(row.split())}
    return {cell: mark for cell, mark in cells.items() if mark != "."}


def test_all_39_parameters_are_listed_and_can_be_sent_back(ask, caplog):
    listing = ask("param_mohex")
    assert len(listing.split("\n")) == 39
    assert "[list/count/value/bound/estimate] move_select count" in listing
    for line in listing.split("\n"):
        ask(f"param_mohex {line.partition(' ')[2]}")
    assert [line for line in ask("param_mohex").split("\n") if "max_memory" not in line] == [
        line for line in listing.split("\n") if "max_memory" not in line
    ]
    assert caplog.text.count("no effect") == 16
    assert (
        ask('param_mohex knowledge_threshold "5 9"', "param_mohex knowledge_threshold") == '"5 9"'
    )


@pytest.mark.parametrize(
    ("command", "setting", "value"),
    [
        ("param_mohex max_games 77", "max_simulations", "77"),
        ("param_mohex progressive_bias 2", "exploration", "4"),
        ("param_mohex virtual_loss 0", "virtual_loss", "0"),
        ("param_mohex moveselect_ditherthreshold 10", "sampled_moves", "11"),
        ("param_mohex use_playout_const 0.5", "playout_weight", "0.5"),
        ("param_mohex perform_pre_search 0", "use_solver", "0"),
        ("param_game allow_swap 1", "allow_swap", "1"),
        ("param_nn q_weight_to_p 0.25", "q_weight_to_p", "0.25"),
    ],
)
def test_mohexs_names_are_views_of_the_settings(ask, command, setting, value):
    assert ask(command, f"param {setting}") == value
    query, _, given = command.rpartition(" ")
    assert ask(query) == given


def test_every_entry_of_hexguis_menu_is_well_formed_and_runs(ask, server):
    ask("play b a1", "reg_genmove w")
    placeholders = {"%m": "w", "%c": "b", "%p": "a1", "%P": "b3 south"}
    entries = [line.split("/") for line in ask("hexgui-analyze_commands").split("\n")]
    assert len({label for _, label, _ in entries}) == len(entries)
    for kind, _, command in entries:
        assert command.split()[0] in COMMANDS
        if kind != "none":
            words = ask(" ".join(placeholders.get(word, word) for word in command.split())).split()
            cells = {"pspairs": words[::2], "var": words, "plist": words, "group": words}.get(
                kind, []
            )
            assert words and all(re.fullmatch(r"[a-d][1-4]", cell) for cell in cells)
            assert kind != "pspairs" or len(words) % 2 == 0


def test_search_results_have_mohexs_layouts(ask):
    move = ask("play b a1", "reg_genmove w")
    assert stones(ask("showboard")) == {"a1": "B"}
    assert ask("mohex-get-pv").split()[0] == move
    assert re.fullmatch(r"([a-d]\d (0|(1?\.\d{3}|[WL])@\d+) ?)+", ask("mohex-values"))
    assert re.fullmatch(
        r"[a-d]\d 1@[01]\.\d{3}( [a-d]\d 2@[01]\.\d{3})?", ask("mohex-find-top-moves w 2")
    )
    assert ask("all_legal_moves").startswith("resign b1 c1 d1 a2 ")


@pytest.mark.parametrize(("colour", "first"), [("b", {"b3": "W"}), ("w", {"c2": "B"})])
def test_the_next_colour_shows_what_a_swap_meant(ask, tmp_path, colour, first):
    assert ask("param_game allow_swap 1", "play b c2", "genmove w") == "swap-pieces"
    board = ask(f"play {colour} d4", "showboard")
    assert stones(board) == first | {"d4": colour.upper()}
    assert (
        ask(f"printsgf {tmp_path}/a.sgf", "clear_board", f"loadsgf {tmp_path}/a.sgf", "showboard")
        == board
    )
    assert stones(ask("undo", "undo", "showboard")) == {"c2": "B"}


def test_a_pass_gives_the_turn_away_and_takes_one_undo(ask):
    assert "toplay:black" in ask("play b c2", "play w pass", "nn_evaluate")
    assert stones(ask("undo", "showboard")) == {"c2": "B"}


@pytest.mark.parametrize("count", ["", "1"])
def test_a_loaded_file_is_printed_with_every_node_and_property(ask, tmp_path, count):
    text = "(;GM[11]SZ[4]BR[3d]RE[B+T]XX[?];B[a1]C[hm](;W[b2];AB[c3];W[resign])(;W[d4]TR[a1]))"
    (path := tmp_path / "notes.sgf").write_text(text)
    assert len(stones(ask(f"loadsgf {path} {count}", "showboard"))) == (1 if count else 3)
    assert ask("printsgf").replace("\n", "") == text


def test_only_a_good_first_move_of_the_opponent_is_swapped(ask, server):
    assert ask("param_game allow_swap 1", "play b a1", "genmove w") != "swap-pieces"
    assert not server.execute(parse_request("play b swap-pieces"))[0]
    assert ask("clear_board", "play w c2", "genmove b") != "swap-pieces"
    assert ask("clear_board", "genmove b", "genmove w") != "swap-pieces"
    assert ask("param_game on_little_golem 1", "play-game c2", "genmove w") == "swap"


def test_with_the_swap_rule_the_opening_is_more_even(ask):
    def imbalance():
        ask("clear_board", "genmove b")
        return abs(float(re.search(r"value:([\d.]+)", ask("nn_evaluate"))[1]) - 0.5)

    strongest = (ask("boardsize 11"), imbalance())[1]
    assert (ask("param_game allow_swap 1"), imbalance())[1] < strongest / 2


def test_resignation_is_a_setting_and_is_scored(ask):
    lost = ("play b c2", "play b b3", "play b d1")
    assert ask(*lost, "genmove w") != "resign"
    ask("clear_board", *lost, "play w a1", "param resign_below 0.2", "param resign_turns 1")
    assert ask("genmove w") == "resign"
    assert ask("final_score") == "B+"
    assert ask("undo", "final_score") == "cannot score"


def test_weak_levels_vary_among_the_networks_favourites(ask):
    favourites = ask(
        "boardsize 11", "play b f6", "param max_simulations 1", "genmove w", "mohex-prior-values"
    )
    moves = {ask("undo", "param level 1", "genmove w") for _ in range(30)}
    assert len(moves) > 4 and moves <= set(favourites.split()[:32:2])


def test_early_moves_can_be_sampled(ask):
    ask("boardsize 11", "param early_stop 0", "param sampled_moves 1")
    assert len({ask("clear_board", "genmove b") for _ in range(15)}) > 1
    assert len({ask("clear_board", "reg_genmove b") for _ in range(5)}) == 1


@pytest.mark.parametrize(
    ("command", "clock"),
    [
        ("time_settings 60 0 0", Clock(60)),
        ("time_settings 0 1 0", None),
        ("time_settings 0 5 1", Clock(0, period=5, period_moves=1)),
        ("kgs-time_settings byoyomi 60 10 3", Clock(60, period=10, period_moves=1, periods=3)),
        ("kata-time_settings fischer 60 0.5", Clock(60, increment=0.5)),
        ("param_game game_time 90", Clock(90)),
        ("param_mohex use_time_management 1", Clock(1800)),
    ],
)
def test_time_controls(ask, server, command, clock):
    ask(command)
    assert server.engine.session.timekeeper.clocks.get(1) == clock


def test_the_engine_keeps_its_own_clock_until_told_better(ask, server):
    assert ask("time_left") == "Black: 1800, White: 1800"
    server.serve(["time_settings 100 0 0", "genmove b"])
    clocks = server.engine.session.timekeeper.clocks
    assert clocks[0].main < 100 == clocks[1].main
    assert ask("time_left b 40", "time_left w 50 0", "time_left") == "Black: 40, White: 50"
    assert ask("clear_board", "time_left b") == "100"


def test_an_empty_clock_still_gets_a_move(ask, server):
    ask("param max_simulations 1000000", "time_left b 0", "genmove b")
    assert server.engine.session.last_report.simulations <= 1


def test_a_command_file_may_not_run_itself(server, tmp_path):
    (path := tmp_path / "loop.htp").write_text(f"name\nexec {path}\n")
    succeeded, text = server.execute(parse_request(f"exec {path}"))
    assert not succeeded and "line 2" in text and "runs itself" in text


def test_pondering_fills_the_tree_for_the_next_move(server):
    def lines():
        yield from ("boardsize 11", "param ponder 1", "genmove b", "showboard")
        wait_until(lambda: len(ponderings) == 1 and ponderings[0])
        yield "genmove w"

    def ponder(position, interrupted, original=server.engine.session.ponder):
        if not interrupted():
            original(position, interrupted)
            ponderings.append(len(position.moves) == 1)

    ponderings = []
    server.engine.session.ponder = ponder
    server.serve(lines())
    assert server.engine.session.last_report.inherited == 30
