"""Life and death by reading, which must put a wrong opinion right."""

import numpy as np
import pytest
from support import position_of

from plyzero.engine.games import Go
from plyzero.engine.games.go import fights
from plyzero.engine.games.go.rule_sets import RULE_SETS
from plyzero.engine.games.grid import parts_of, with_neighbours
from plyzero.engine.scoring.final_count import count_without

BOARD = Go(9, 9)
# Capitals live, and small letters are dead. Each side has a living group further down.
SHAPES = {
    "seki of three in a row": "O.XXX.OX./OOOOOOOX./XXXXXXXX.",
    "seki with an eye each": ".X.O.OX../XXXOOOX../OOOOXXX../XXXXX....",
    "three in a row": "o.X.oX.../oooooX.../XXXXXX...",
    "bulky five": "XXoX...../XXoX...../.ooX...../ooXX...../XXX......",
    "false eye": ".o.oX..../oooXX..../XXXX.....",
    "four in a row": "....OX.../OOOOOX.../XXXXXX...",
}
BENT_FOUR = "XX.oX..../XoooX..../.oXXX..../ooX....../XXX......"


def drawn(picture, rules="japanese", turns=0, sign=1):
    rows = picture.split("/")
    rows += ["." * 9] * (6 - len(rows)) + ["X" * 9, "O" * 9, "." * 9]
    marks = np.rot90(np.array([list(row) for row in rows]), turns)
    stones = sign * (np.isin(marks, ["X", "x"]) * 1 - np.isin(marks, ["O", "o"]))
    black, white = (
        " ".join(BOARD.cell_name(tuple(cell)) for cell in np.argwhere(stones == colour).tolist())
        for colour in (1, -1)
    )
    return position_of(BOARD, black, white).with_rules(RULE_SETS[rules]), np.char.islower(marks)


def read(position, opinion):
    return BOARD.territory.dead_by_reading(position.state, opinion)


@pytest.mark.parametrize("picture", SHAPES.values(), ids=SHAPES)
def test_the_usual_shapes_are_read_whatever_the_opinion(picture):
    for turns in range(4):
        position, dead = drawn(picture, ("japanese", "chinese")[turns // 2], turns, (-1) ** turns)
        stones = BOARD.stones(position.state) * (-1) ** turns
        inner = (stones < 0) & np.rot90(np.indices((9, 9))[0] < 6, turns)
        for opinion in (np.zeros((9, 9), bool), inner):
            assert np.array_equal(read(position, opinion), dead), (turns, opinion.any())


def test_bent_four_in_the_corner_is_dead_unless_area_rules_give_it_a_ko_threat():
    for rules in ("japanese", "chinese"):
        position, dead = drawn(BENT_FOUR, rules)
        assert np.array_equal(read(position, np.zeros((9, 9), bool)), dead)
    # In the seki on the right White has a threat that Black cannot remove.
    with_seki = "XX.oX.XO./XoooX.XOX/.oXXX.XOX/ooX...XOX/XXX...XO./......XOO"
    for rules, is_dead in (("japanese", True), ("chinese", False)):
        position, dead = drawn(with_seki, rules)
        assert np.array_equal(read(position, dead), dead & is_dead)


def test_a_false_eye_is_no_territory_but_is_area():
    picture = "..X.XO.../..XXOO.../..XOO..../..XO...../..XO...../..XOOOOOO"
    for rules, owner in (("japanese", 0), ("chinese", 1)):
        position, dead = drawn(picture, rules)
        assert count_without(position, dead).area[0, 3] == owner


@pytest.mark.parametrize("side", [9, 19])
def test_drawn_fights_are_of_every_kind_and_legal(side):
    random = np.random.default_rng(0)
    found = [fights.draw_fight(side, random) for _ in range(80)]
    assert {fight.kind for fight in found} == set(fights.KINDS)
    for fight in found:
        stones = fights.turned(fight.stones, random)
        for chain in (*parts_of(stones > 0), *parts_of(stones < 0)):
            assert (with_neighbours(chain) & (stones == 0)).any()
