import math
import random
from contextlib import closing

import chess
import pytest
import shogi
from support import FAIRY_STOCKFISH, SMALL_BOARD, STOCKFISH, position_of
from support.scripts import Script

from plyzero.cli.program_specs import parse_program
from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.engine.games.go.rule_sets import rules_named
from plyzero.engine.play.clock import Clock
from plyzero.engine.play.opening_rules import SWAP2
from plyzero.engine.position import Position
from plyzero.engine.records.chess.fen import fen_of, position_from_fen
from plyzero.engine.records.shogi.sfen import position_from_sfen, sfen_of
from plyzero.protocol.clients import gtp_clocks
from plyzero.selfplay.match.players import RandomPlayer
from plyzero.selfplay.match.referee import Conditions, Fixture, play_fixture

CHESS, SHOGI, GOMOKU = make_game("chess"), make_game("shogi"), make_game("gomoku", 9)
GAMES = {"uci": CHESS, "usi": SHOGI, "gomocup": GOMOKU, "gtp": SMALL_BOARD}
ASKING = {"uci": "go", "usi": "go", "gomocup": "BEGIN|DONE|TURN", "gtp": "genmove"}
needs_stockfish = pytest.mark.skipif(not (STOCKFISH and FAIRY_STOCKFISH), reason="no Stockfish")


def started_program(word, game):
    (player := parse_program(word).make()).start(game)
    return player


def advice_of(word, position, lines=2):
    with closing(started_program(word, position.game)) as program:
        advice = program.advise(position, lines, 1000)
    return [(position.format(action), score, mate) for action, score, mate in advice]


@pytest.mark.parametrize(
    ("word", "command", "options"),
    [
        (
            "uci:sh -x,Skill Level=3, Hash=8,name=SF",
            ("sh", "-x"),
            {"Skill Level": "3", "Hash": "8"},
        ),
        ("sh -override-config a=1,b=2,name=SF", ("sh", "-override-config", "a=1,b=2"), {}),
        ("sh,param_mohex max_nodes=9,name=SF", ("sh",), {"param_mohex max_nodes": "9"}),
        ("uci:sh '--opts=a=1,b=2',name=SF", ("sh", "--opts=a=1,b=2"), {}),
    ],
)
def test_options_are_told_from_arguments(word, command, options):
    spec = parse_program(word)
    assert (spec.name, spec.program.command, spec.program.options) == ("SF", command, options)


def test_diagrams_agree_with_other_libraries():
    for game, board, ours, theirs, push in (
        (CHESS, chess.Board(), fen_of, lambda b: b.fen(en_passant="xfen"), chess.Board.push_uci),
        (SHOGI, shogi.Board(), sfen_of, shogi.Board.sfen, shogi.Board.push_usi),
    ):
        position, dice = Position.start(game), random.Random(1)
        first = ["e2e4", "a7a6", "e4e5", "d7d5", "e1e2"] if game is CHESS else []
        while position.ply < 150 and not position.is_over:
            move = first.pop(0) if first else position.format(dice.choice(position.legal_actions))
            position = position.play_text(move)
            push(board, move)
            assert ours(position) == theirs(board)


def test_uci_advice_is_the_last_complete_set(tmp_path):
    lines = [
        "depth 1 multipv 1 score cp 1 pv a2a3",
        "depth 1 multipv 2 score cp 0 pv b2b3",
        "depth 2 seldepth 3 multipv 1 score mate 2 nodes 9 pv e2e4 e7e5",
        "depth 2 seldepth 3 multipv 2 score cp -15 nodes 9 pv d2d4",
        "depth 3 multipv 1 score cp 90 pv d2d4",
        "depth 2 multipv 2 score cp 20 pv e2e4",
    ]
    said = "".join(f"info {line}\r\n" for line in lines) + "bestmove d2d4 ponder d7d5"
    script = Script(tmp_path, "uci", {"go": said})
    assert advice_of(script.word, Position.start(CHESS)) == [("e2e4", 30000, 3), ("d2d4", -15, 0)]
    assert script.heard("setoption", "go") == ["setoption name MultiPV value 2", "go nodes 1000"]


@pytest.mark.parametrize(
    ("firsts", "seconds", "cells", "black"),
    [
        (["8,8"], ["SWAP"], [0, 10, 20, 80], "second"),
        (["5,5"], ["3,3 4,4"], [0, 10, 20, 30, 40, 50], "second"),
        (["SWAP"], ["3,3 4,4", "5,5"], [0, 10, 20, 30, 40, 50], "first"),
        ([], ["UNKNOWN", "8,8"], [0, 10, 20, 80], "first"),
    ],
)
def test_brains_open_by_swap2(tmp_path, firsts, seconds, cells, black):
    answers = {"first": ["0,0 1,1 2,2", *firsts], "second": seconds}
    scripts = (Script(tmp_path, "gomocup", {"DONE|TURN": [*a, "ERROR"]}) for a in answers.values())
    first, second = (started_program(script.word, GOMOKU) for script in scripts)
    fixture = Fixture(0, tuple(answers), Position.start(GOMOKU), Conditions(opening_rule=SWAP2))
    with closing(first), closing(second):
        record = play_fixture(fixture, {"first": first, "second": second}).record
    assert ([move.action for move in record.moves], record.black) == (cells, black)


def test_rapfis_advice_is_its_last_complete_set(tmp_path):
    lines = [
        (0, "5", "0,0"),
        (1, "4", "1,0"),
        (0, "+M3", "2,0"),
        (1, "-M4", "3,0"),
        (0, "9", "4,0"),
    ]
    said = "".join(
        f"INFO PV {rank}\nINFO NUMPV 2\nINFO EVAL {score}\nINFO BESTLINE {point}\nINFO PV DONE\n"
        for rank, score, point in lines
    )
    rules = {"ABOUT": 'name="Rapfi"', "YXNBEST 2": f"{said}MESSAGE 7,7\n4,0"}
    script = Script(tmp_path, "gomocup", rules)
    advice = advice_of(script.word, position_of(GOMOKU, "E5", to_play=1))
    assert advice == [("C9", 30000, 3), ("D9", -30000, -4)]
    assert script.heard("INFO max_node", "YX", "4,")[-4:-1] == [
        "INFO max_node 1000",
        "YXBOARD",
        "4,4,2",
    ]


@pytest.mark.parametrize(
    ("command", "rate"), [("kata-search_analyze", "0.75"), ("lz-genmove_analyze", "7500")]
)
def test_gtp_advice_is_in_logits(tmp_path, command, rate):
    report = f"info move b2 visits 5 winrate {rate} pv b2 info move a1 visits 0 winrate 0 pv a1"
    rules = {"list_commands": f"= {command}\n", command: f"=\n{report}\nplay b2\n"}
    advice = advice_of(Script(tmp_path, "gtp", rules).word, Position.start(SMALL_BOARD))
    assert advice == [("b2", pytest.approx(100 * math.log(3)), 0)]


def test_rapfi_is_asked_again_for_what_it_did_not_score(tmp_path):
    line = "INFO PV 0\nINFO NUMPV {}\nINFO EVAL -70\nINFO BESTLINE 3,3\nINFO PV DONE\n3,3"
    rules = {"ABOUT": 'name="Rapfi"', "YXNBEST": ["4,4", line.format(2), line.format(1)]}
    script = Script(tmp_path, "gomocup", rules)
    assert advice_of(script.word, Position.start(GOMOKU)) == [("E5", 70, 0)]
    assert script.heard("INFO max_node") == ["INFO max_node 1000", "INFO max_node 4000"]


@pytest.mark.parametrize(("rate", "bound"), [(0.75, 0.6), (0.25, 0.4)])
def test_win_rates_may_be_reported_for_either_colour(tmp_path, rate, bound):
    report = f"info move b2 visits 5 winrate {rate} prior 0.1 lcb {bound} utilityLcb 9 pv b2"
    rules = {"list_commands": "= kata-search_analyze\n", "kata-se": f"=\n{report}\nplay b2\n"}
    advice = advice_of(Script(tmp_path, "gtp", rules).word, Position.start(SMALL_BOARD))
    assert advice == [("b2", pytest.approx(100 * math.log(3)), 0)]


def test_rules_are_changed_on_an_empty_board(tmp_path):
    script = Script(tmp_path, "gtp", {"list_c": "= kata-set-rules\n", "genmove": "= pass\n"})
    position = Position.start(make_game("go", 9)).play_text("E5")
    with closing(started_program(script.word, position.game)) as program:
        program.advise(position, 1, 1)
        program.advise(position.with_rules(rules_named("japanese")), 1, 1)
    heard = [line.split()[0] for line in script.heard("clear", "kata-set-rules", "play")]
    assert heard[-4:] == ["play", "clear_board", "kata-set-rules", "play"]


def test_a_usi_program_is_told_our_rule_for_declaring_a_win(tmp_path):
    option = "option name EnteringKingRule type combo default A var A var CSARule27\nusiok"
    started_program((script := Script(tmp_path, "usi", {"usi$": option})).word, SHOGI).close()
    assert script.heard("setoption") == ["setoption name EnteringKingRule value CSARule27"]


@pytest.mark.parametrize(("hand", "value", "ending"), [("RB", 1, "rules"), ("R", -1, "forfeit")])
def test_the_referee_judges_a_declaration(tmp_path, hand, value, ending):
    start = position_from_sfen(SHOGI, f"RB+P+P+P+P+P+P1/4K3G/7G1/9/9/9/9/9/4k4 b {hand}")
    with closing(parse_program(Script(tmp_path, "usi", {"go": "bestmove win"}).word).make()) as it:
        fixture = Fixture(0, ("it", "we"), start, Conditions({}))
        record = play_fixture(fixture, {"it": it, "we": RandomPlayer()}).record
    assert (record.black_value, record.ending) == (value, ending)


def test_a_plain_brain_gives_only_a_move(tmp_path):
    script = Script(tmp_path, "gomocup", {"DONE": "SUGGEST 1,0", "PLAY 1,0": "1,0"})
    ((move, score, _),) = advice_of(script.word, Position.start(GOMOKU))
    assert move == "B9" and math.isnan(score)


@needs_stockfish
def test_real_programs_advise():
    back_rank = position_from_fen(CHESS, "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")
    mate, other = advice_of(f"uci:{STOCKFISH}", back_rank)
    assert (mate[0], mate[2], other[2]) == ("a1a8", 1, 0)
    hanging = Position.start(SHOGI).play_text("7g7f").play_text("3c3d").play_text("8h3c+")
    assert advice_of(f"usi:{FAIRY_STOCKFISH}", hanging)[0][0] in ("2b3c", "2a3c")


@needs_stockfish
@pytest.mark.parametrize(
    ("word", "game", "cause"),
    [
        ("{}", "chess", "speaks another protocol"),
        ("usi:{}", "shogi", "does not know `usi`"),
        ("gomocup:{}", "gomoku", "does not know `START`"),
        ("uci:{}", "hex", "UCI is not for hex"),
        ("uci:{}", "gardner-chess", "does not know gardner-chess"),
        ("uci:{},Hsah=1", "chess", "has no option Hsah"),
        ("uci:{},UCI_Elo=800", "chess", "UCI_Elo takes a whole number from"),
        ("uci:{},UCI_LimitStrength=1", "chess", "one of true, false"),
        ("uci:false", "chess", "false does not start as a UCI program: exited"),
    ],
)
def test_a_program_that_cannot_play_says_so_at_once(word, game, cause):
    with pytest.raises(InputError, match=cause):
        started_program(word.format(STOCKFISH), make_game(game))


def test_a_refused_board_is_named(tmp_path):
    script = Script(tmp_path, "gomocup", {"START": "ERROR only 20"})
    with pytest.raises(InputError, match="refused `START 9`: ERROR only 20"):
        started_program(script.word, GOMOKU)


@pytest.mark.parametrize(
    ("protocol", "answer", "ending", "reason"),
    [
        ("uci", "CRASH", "forfeit", "its last words: out of cheese"),
        ("uci", "bestmove e2e5", "forfeit", "illegal move"),
        ("uci", "bestmove", "forfeit", "illegal move"),
        ("uci", None, "time", "lost on time"),
        ("usi", "bestmove resign", "resignation", ""),
        ("gomocup", "9,0", "forfeit", "9,0 is not on the board"),
        ("gomocup", "0,0", "forfeit", "occupied"),
        ("gomocup", "ERROR no memory", "forfeit", "refused to move: ERROR no memory"),
    ],
)
def test_a_fault_loses_the_game(tmp_path, protocol, answer, ending, reason):
    script, clock = (
        Script(tmp_path, protocol, {ASKING[protocol]: answer}),
        Clock(60 if answer else 0.1),
    )
    fixture = Fixture(0, ("it", "we"), Position.start(GAMES[protocol]), Conditions({"it": clock}))
    with closing(parse_program(script.word).make()) as program:
        record = play_fixture(fixture, {"it": program, "we": RandomPlayer()}).record
    assert (record.ending, record.black_value) == (ending, -1) and reason in record.comment


@pytest.mark.parametrize(
    ("protocol", "own", "told"),
    [
        ("uci", "60+1", "go btime 9000 wtime 60000 binc 0 winc 1000"),
        ("uci", "40/60", "go btime 9000 wtime 60000 movestogo 40"),
        ("uci", "0+3x5", "go btime 9000 wtime 5000 movestogo 1"),
        ("usi", "60+1", "go btime 59000 wtime 9000 binc 1000 winc 0"),
        ("usi", "0.5+1", "go btime 1 wtime 9000 binc 500 winc 0"),
        ("usi", "60+1x5", "go btime 60000 wtime 9000 byoyomi 5000"),
        (
            "gomocup",
            "60+1",
            "INFO timeout_match 60000|INFO timeout_turn 60000|INFO time_left 60000",
        ),
        (
            "gomocup",
            "0+5/10",
            "INFO timeout_match 10000|INFO timeout_turn 2000|INFO time_left 10000",
        ),
        ("gtp", "60+25/300", "time_settings 60 300 25|time_left b 60 0"),
    ],
)
def test_a_clock_is_told_in_the_protocols_words(tmp_path, protocol, own, told):
    answer = {"uci": "bestmove e2e4", "usi": "bestmove 7g7f", "gomocup": "0,0", "gtp": "= a1\n"}
    script = Script(tmp_path, protocol, {ASKING[protocol]: answer[protocol]})
    with closing(started_program(f"{script.word},clock={own}", GAMES[protocol])) as program:
        program.clocks = Clock.parse(own), Clock(9)
        program.choose(Position.start(GAMES[protocol]))
    assert script.heard("go", "INFO time", "time_") == told.split("|")


def test_an_old_fairy_stockfish_is_told_the_clocks_as_it_reads_them(tmp_path):
    rules = {"usi$": "id name Fairy-Stockfish 11.1 LB 64\nusiok", "go": "bestmove 7g7f"}
    with closing(
        started_program((script := Script(tmp_path, "usi", rules)).word, SHOGI)
    ) as program:
        program.clocks = Clock(60), Clock(9)
        program.choose(Position.start(SHOGI))
    assert script.heard("go") == ["go btime 9000 wtime 60000"]


@pytest.mark.parametrize(
    ("clock", "command", "settings", "left"),
    [
        ("2+0.02", gtp_clocks.EXACT, "kata-time_settings fischer 2 0.02", "2.000 0"),
        ("2.5+1", gtp_clocks.KGS, "time_settings 2 0 0", "2 0"),
        ("0+3x30", gtp_clocks.KGS, "kgs-time_settings byoyomi 0 30 3", "30 3"),
        ("0+3x30", "", "time_settings 0 30 1", "30 1"),
        ("40/60", gtp_clocks.EXACT, "kata-time_settings canadian 0 60 40", "60.000 40"),
    ],
)
def test_gtp_is_as_exact_as_the_program_allows(clock, command, settings, left):
    assert gtp_clocks.time_settings(Clock.parse(clock), [command]) == settings
    assert gtp_clocks.time_left(Clock.parse(clock), [command]) == left
