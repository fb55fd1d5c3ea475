"""Stones that were placed, through every door, with KataGo for the referee."""

import json
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import jitted, katago

from plyzero.engine.games import BLACK, WHITE, Go
from plyzero.engine.games.go.rule_sets import RULE_SETS
from plyzero.engine.games.territory import DEFAULT_RULES
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.position import Move, Position
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.scoring.final_count import count_without
from plyzero.engine.settings import Settings
from plyzero.protocol.analysis.queries import read_query
from plyzero.protocol.analysis.server import AnalysisServer
from plyzero.protocol.gtp.dialects import GO
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.server import Server
from plyzero.protocol.katago_config import Configuration
from plyzero.protocol.web.study import Study

FAULTS = Path(__file__).parents[1] / "faults"
BOARD = Go(5, 5)
NAMES = [
    *sorted(RULE_SETS.keys() - {DEFAULT_RULES, "korean"}),
    "stone-scoring",
    "ancient-territory",
]
sensible = jitted(BOARD.sensible)
ANALYSIS_CONFIG = """
numAnalysisThreads = 1
numSearchThreads = 1
numEigenThreadsPerModel = 1
nnMaxBatchSize = 1
nnCacheSizePowerOfTwo = 10
nnRandomize = false
reportAnalysisWinratesAs = SIDETOMOVE
"""
needs_katago = pytest.mark.skipif(not katago.SMALLEST, reason="needs KataGo")


@pytest.fixture
def server(replies):
    return Server(lambda: Engine("go", "9", None, Settings(max_simulations=60)), replies.append, GO)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    path = tmp_path_factory.mktemp("katago") / "random.bin.gz"
    path.write_bytes(katago.random_network(11))
    return path


@pytest.fixture(scope="module")
def referee(network):
    with katago.running_katago(network, network.parent) as program:
        program.send("boardsize 5")
        yield program


def name_of(action):
    return BOARD.format_move(None, action)


def random_stones(lots):
    """Of Black alone, sorted by colour, or in any order. Each has a liberty."""
    while True:
        colours = lots.choice([(BLACK,), (BLACK, WHITE), (BLACK, WHITE), (BLACK, BLACK, WHITE)])
        cells = lots.sample(range(BOARD.cells), lots.randint(1, 12))
        stones = [Move(lots.choice(colours), cell) for cell in cells]
        stones = lots.choice([stones, stones, sorted(stones), sorted(stones)[::-1]])
        if np.count_nonzero(Position.start(BOARD).set_up(stones).state.board) == len(stones):
            return stones


def commands_for(door, stones, name, komi, folder):
    words = [f"{'bw'[colour]} {name_of(action)}" for colour, action in stones]
    if door == "loadsgf":
        points = "".join(
            f"A{'BW'[colour]}" + "".join(f"[{BOARD.format_sgf_move(None, a)}]" for a in cells)
            for colour in dict.fromkeys(colour for colour, _ in stones)
            for cells in [[action for side, action in stones if side == colour]]
        )
        (path := folder / "set-up.sgf").write_text(f"(;GM[1]SZ[5]KM[{komi}]RU[{name}]{points})")
        return ["clear_board", f"loadsgf {path}"]
    placing = (
        [f"play {word}" for word in words] if door == "play" else [f"{door} {' '.join(words)}"]
    )
    return ["clear_board", f"kata-set-rules {name}", f"komi {komi}", *placing]


def legal_in(policy):
    return np.flatnonzero(np.nan_to_num(np.array(policy), nan=-1)[: BOARD.cells] >= 0).tolist()


def next_move(position, lots, turn):
    """Any at first. Later eyes are spared, so that the game ends."""
    moves = position.legal_actions[:-1]
    if turn > 20:
        moves = np.flatnonzero(sensible(position.state)[:-1]).tolist()
    return lots.choice(moves or [BOARD.pass_action])


def strict_margin(position):
    return count_without(position, np.zeros((5, 5), bool)).margin


@needs_katago
@pytest.mark.parametrize("door", ["loadsgf", "set_position", "play"])
@pytest.mark.parametrize("name", NAMES)
def test_komi_legal_moves_and_the_count_are_katagos(referee, ask, server, tmp_path, door, name):
    lots = random.Random(f"{door} {name}")
    ask("boardsize 5")
    for _ in range(8):
        commands = commands_for(door, random_stones(lots), name, lots.choice([0.5, 7]), tmp_path)
        for command in commands:
            ask(command)
            referee.send(command)
        assert json.loads(ask("kata-get-rules")) == json.loads(referee.send("kata-get-rules"))
        assert float(ask("get_komi")) == float(referee.send("get_komi"))
        referee.send("kata-set-rule friendlyPassOk false")
        position, turn = server.engine.session.live.position_for(None), 0
        assert f"Next player: {position.mover_name.title()}" in referee.send("showboard"), commands
        while not position.is_over:
            policy = katago.raw_outputs(referee.send("kata-raw-nn 0"))["policy"]
            assert position.legal_actions[:-1] == legal_in(policy), commands
            action = next_move(position, lots, turn := turn + 1)
            referee.send(f"play {position.mover_name} {name_of(action)}")
            position = position.play(action)
        if position.state.passes == 2:  # not a cycle
            for later in range(4 * (position.rules.scoring == 1)):  # KataGo's two further phases
                referee.send(f"play {'bw'[(position.to_play + later) % 2]} pass")
            score = referee.send("final_score").replace("B+", "").replace("W+", "-")
            assert strict_margin(position) == float(score), (commands, BOARD.draw(position.state))


def katagos_replies(network, queries):
    (config := network.with_name("analysis.cfg")).write_text(ANALYSIS_CONFIG)
    command = [katago.PROGRAM, "analysis", "-config", config, "-model", network]
    text = "".join(json.dumps(query) + "\n" for query in queries)
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return {reply["id"]: reply for reply in map(json.loads, output.splitlines())}


def our_replies(network, queries):
    lines, keys = [], {"nnRandomize": False}
    AnalysisServer("go", str(network), Configuration().updated(keys), lines.append).serve(
        map(json.dumps, queries)
    )
    return {reply["id"]: reply for reply in map(json.loads, lines)}


@needs_katago
def test_a_querys_stones_give_the_network_what_katagos_does(network):
    """Its answer hangs on every input: the komi with the handicap, the turn and the history."""
    lots, queries = random.Random(0), []
    for number in range(60):
        stones = [["BW"[colour], name_of(action)] for colour, action in random_stones(lots)]
        query = {"id": str(number), "boardXSize": 5, "boardYSize": 5, "maxVisits": 1, "moves": []}
        query |= {"rules": NAMES[number % 6], "includePolicy": True}
        query |= {"initialStones" if number % 5 else "moves": stones}
        queries.append(query | ({"komi": 0.5} if number % 4 else {}))
    theirs, ours = katagos_replies(network, queries), our_replies(network, queries)
    for query in queries:
        mine, wanted = ours[query["id"]], theirs[query["id"]]
        assert legal_in(mine["policy"]) == legal_in(wanted["policy"]), str(query)
        assert mine["rootInfo"]["currentPlayer"] == wanted["rootInfo"]["currentPlayer"], query
        assert mine["rootInfo"]["rawLead"] == pytest.approx(
            wanted["rootInfo"]["rawLead"], abs=2e-3
        ), query


@pytest.mark.parametrize("name", ["setup-as-handicap", "setup-after-captures", "rules-with-a-year"])
def test_black_wins_these_by_a_point_and_a_half(ask, name):
    assert ask(f"loadsgf {FAULTS / name}.sgf", "final_score") == "B+1.5"
    assert (
        ask("komi 0", "komi " + ("7.5" if "handicap" in name else "6.5"), "final_score") == "B+1.5"
    )


WALLS = [(colour, f"{column}{row}") for colour, column in ("bE", "wF") for row in range(1, 10)]


@pytest.mark.parametrize("door", ["set_position", "gogui-setup", "play"])
def test_blacks_stones_first_are_no_handicap(ask, door):
    words = [" ".join(stone) for stone in WALLS]
    placing = (
        [f"play {word}" for word in words] if door == "play" else [f"{door} {' '.join(words)}"]
    )
    assert ask("kata-set-rules chinese", *placing, "final_score") == "B+1.5"
    assert ask("kata-set-rules aga", "final_score") == "B+1.5"


def test_nor_are_they_in_a_query():
    query = {"id": "q", "boardXSize": 9, "boardYSize": 9, "rules": "chinese", "moves": []}
    query |= {"initialStones": list(map(list, WALLS))}
    position = read_query(query, "go", Configuration(), pytest.fail).positions[0]
    assert (position.margin, position.to_play) == (1.5, BLACK)


@pytest.mark.parametrize(
    ("game", "komi", "to_play"),
    [
        ("RU[Chinese]AB[aa][bb]", 2, WHITE),
        ("RU[Chinese]AB[aa][bb]PL[B]", 2, BLACK),
        ("RU[Chinese];AB[aa][bb];AW[cc]", 0, BLACK),
        ("RU[Chinese]AB[aa][bb];W[cc];W[dd]", 2, BLACK),
        ("RU[Chinese];B[aa];W[];B[bb];W[cc]", 2, BLACK),
        ("RU[Chinese]AB[aa][bb];W[cc];AW[dd];AB[ee]", 2, BLACK),
        ("RU[Chinese];B[aa];W[bb];B[cc];AB[dd][ee]", 0, WHITE),
        ("RU[Chinese];B[aa];W[bb];AE[bb]AW[cc]", 0, BLACK),
        # A prisoner, and one more stone of Black's that is no territory.
        ("RU[Japanese];B[ab];W[aa];B[ba];AW[ee];AE[ab]AB[cc]", 0, WHITE),
        ("RU[Japanese];B[ab];W[aa];B[ba];AE[ab][ba]", -1, WHITE),
    ],
)
def test_a_set_up_keeps_what_play_has_settled_wherever_it_is_read(game, komi, to_play):
    text = f"(;SZ[5]KM[0]{game})"
    live = LiveGame.of_tree(next(sgf.trees(text)))
    records = (read := next(sgf.loads(text)), next(sgf.loads(sgf.dumps(read))))
    ends = [live.position, live.position.with_rules(None).with_rules(read.rules)]
    ends += [end for each in records for end in (each.last_position(), each.positions()[-1])]
    for end in ends:
        assert (float(BOARD.territory.area_komi(end.state)), end.to_play) == (komi, to_play)


def test_a_packed_record_and_the_page_set_up_as_a_file_does(tmp_path):
    stones = [Move(BLACK, 0), Move(BLACK, 7), Move(WHITE, 12), Move(BLACK, 20)]
    wanted = Position.start(BOARD).set_up(stones[::-1])
    write_records(
        tmp_path / "a.games", [LiveGame.after(Position.start(BOARD).set_up(stones)).record()]
    )
    (record,) = read_records(tmp_path / "a.games")
    for name in ("board", "keys", "moves", "to_play", "placed"):
        assert np.array_equal(
            getattr(record.last_position().state, name), getattr(wanted.state, name)
        )
    study = Study(LiveGame.start(BOARD, 0, RULE_SETS["chinese"]))
    for colour, cell in stones:
        study.set_up({cell: colour}, BLACK)
    assert BOARD.territory.area_komi(study.live.position.state) == 0


@pytest.mark.parametrize("name", ["default", "aga"])
def test_the_board_that_was_set_up_may_not_come_again(name):
    ko = [Move(BLACK, cell) for cell in (1, 5, 11)] + [Move(WHITE, cell) for cell in (2, 6, 8, 12)]
    for stones in (ko, ko[::-1]):
        start = Position.start(BOARD).with_rules(RULE_SETS[name]).set_up(stones)
        assert 6 not in start.with_turn(WHITE).with_turn(BLACK).play(7).legal_actions
