"""Random games under every named rule set, with KataGo for the referee."""

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from support import jitted, katago, position_of

from plyzero.engine.games import WHITE, Go
from plyzero.engine.games.go.rule_sets import NAMED, rules_named
from plyzero.engine.games.territory import DEFAULT_RULES
from plyzero.engine.scoring.final_count import final_count
from plyzero.engine.search.evaluators import ConstantEvaluator

pytestmark = pytest.mark.skipif(not katago.SMALLEST, reason="needs KataGo")
BOARD = Go(5, 5)
SPELLED = ["koPOSITIONALscoreAREAtaxSEKIsui1button1", "koSIMPLEscoreAREAtaxALLsui0button1"]
sensible = jitted(BOARD.sensible)


@pytest.fixture(scope="module")
def referee(tmp_path_factory):
    folder = tmp_path_factory.mktemp("katago")
    (network := folder / "random.bin.gz").write_bytes(katago.random_network(11))
    with katago.running_katago(network, folder) as program:
        program.send(f"boardsize {BOARD.width}")
        yield program


def legal_stones(referee):
    policy = katago.raw_outputs(referee.send("kata-raw-nn 0"))["policy"]
    return np.flatnonzero(~np.isnan(policy)).tolist()


@settings(phases=[Phase.generate])  # a seed does not shrink
# After 49 moves a suicide would empty the board again.
@example(name="tromp-taylor", handicap="", komi=7, seed=61)
# A capture leaves only the first handicap stone, which was never a position.
@example(name="new-zealand", handicap="B2 D4", komi=0.5, seed=15788)
# A forced pass has taken the button before the early one is due.
@example(name="aga-button", handicap="", komi=6.5, seed=5238)
@given(
    name=st.sampled_from(sorted(NAMED.keys() - {DEFAULT_RULES, "ing"}) + SPELLED),
    handicap=st.sampled_from(["", "B2 D4", "B2 D4 B4"]),
    komi=st.sampled_from([0.5, 6.5, 7]),
    seed=st.integers(0, 2**32),
)
def test_legal_moves_and_the_count_agree(referee, name, handicap, komi, seed):
    rules = rules_named(name)
    position = position_of(BOARD, handicap, "").with_komi(komi).with_rules(rules)
    for command in ("clear_board", f"kata-set-rules {name}", f"komi {komi}"):
        referee.send(command)
    referee.send("kata-set-rule friendlyPassOk false")
    if handicap:
        position = position.with_turn(WHITE)
        referee.send(f"set_free_handicap {handicap}")
    random = np.random.default_rng(seed)
    while not position.is_over:
        stones = list(position.legal_actions[:-1])
        assert stones == legal_stones(referee), BOARD.draw(position.state)
        # Any move at first, suicides too. Later eyes are spared, so that the game ends.
        if position.ply > 50:
            stones = np.flatnonzero(sensible(position.state)[:-1]).tolist()
        # Only to take the button: a later pass could end the game with dead stones on the board.
        has_passed = any(move.action == BOARD.pass_action for move in position.moves)
        is_early_pass = rules.button and position.ply == seed % 40 and not has_passed
        action = BOARD.pass_action if is_early_pass or not stones else random.choice(stones)
        referee.send(f"play {position.mover_name} {position.format(action)}")
        position = position.play(action)
    if position.state.passes < 2:  # a cycle
        assert referee.send("final_score") == "0"
        return
    if rules.counts_prisoners:  # two more phases, for settling life and death
        for turn in range(4):
            referee.send(f"play {'bw'[(position.to_play + turn) % 2]} pass")
    margin = final_count(position, ConstantEvaluator()).margin
    score = referee.send("final_score").replace("B+", "").replace("W+", "-")
    assert margin == position.margin == float(score), BOARD.draw(position.state)
    assert position.black_value == np.sign(margin)


@pytest.mark.parametrize("tax", ["SEKI", "ALL"])
@pytest.mark.parametrize(
    ("black", "white"),
    [
        ("A2 A3 B1 B2 B3 A4 A5 B4 B5 C3 C4 C5 C2", "D1 D2 D3 D4 D5 E2 E3 E4 E5"),  # a seki
        ("B1 B2 B3 B4 B5", "D1 D2 D3 D4 D5"),  # with the dame open
        ("B1 B2 B3 B4 B5 C1 C2 C3 C4 C5", "D1 D2 D3 D4 D5"),
        ("A2 B1 B2 A4 B4 B5 B3 E2 D1 D2 D3 E3", "C1 C2 C3 C4 C5 D4 E4"),  # two groups against one
    ],
)
def test_the_tax_on_a_board_as_it_stands_agrees(referee, tax, black, white):
    name = f"koPOSITIONALscoreAREAtax{tax}sui0"
    position = position_of(BOARD, black, white).with_komi(0.5).with_rules(rules_named(name))
    stones = " ".join(f"{'bw'[colour]} {position.format(at)}" for colour, at in position.moves)
    for command in (f"kata-set-rules {name}", "komi 0.5", f"set_position {stones}"):
        referee.send(command)
    for colour in "bw":
        referee.send(f"play {colour} pass")
    ended = position.play_text("pass").play_text("pass")
    score = referee.send("final_score").replace("B+", "").replace("W+", "-")
    assert ended.margin == final_count(ended, ConstantEvaluator()).margin == float(score)
