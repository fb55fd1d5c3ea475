"""Random games under every named rule set, with KataGo for the referee."""

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from support import jitted, katago, position_of

from plyzero.engine.games import WHITE, Go
from plyzero.engine.games.go.rule_sets import RULE_SETS
from plyzero.engine.games.territory import DEFAULT_RULES
from plyzero.engine.scoring.final_count import final_count
from plyzero.engine.search.evaluators import ConstantEvaluator

pytestmark = pytest.mark.skipif(not katago.SMALLEST, reason="needs KataGo")
BOARD = Go(5, 5)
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
@given(
    name=st.sampled_from(sorted(RULE_SETS.keys() - {DEFAULT_RULES})),
    handicap=st.sampled_from(["", "B2 D4", "B2 D4 B4"]),
    komi=st.sampled_from([0.5, 6.5, 7]),
    seed=st.integers(0, 2**32),
)
def test_legal_moves_and_the_count_agree(referee, name, handicap, komi, seed):
    position = position_of(BOARD, handicap, "").with_komi(komi).with_rules(RULE_SETS[name])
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
        action = random.choice(stones or [BOARD.pass_action])
        referee.send(f"play {position.mover_name} {position.format(action)}")
        position = position.play(action)
    if position.state.passes < 2:  # a cycle
        assert referee.send("final_score") == "0"
        return
    if name in ("japanese", "korean"):  # two more phases, for settling life and death
        for turn in range(4):
            referee.send(f"play {'bw'[(position.to_play + turn) % 2]} pass")
    margin = final_count(position, ConstantEvaluator()).margin
    score = referee.send("final_score").replace("B+", "").replace("W+", "-")
    assert margin == float(score), BOARD.draw(position.state)
