"""A tab's commands, with the engine's decisions supplied by the test."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.mutations import mutated_json

from plyzero.engine.errors import InputError
from plyzero.protocol.web.tab_state import Desk
from plyzero.protocol.web.tab_view import desk_view
from plyzero.protocol.web.work import Analyse, Choose, WinRates


@pytest.fixture
def desk(menu, library):
    return Desk(menu, library)


def obey(desk, do, **details):
    desk.obey({"do": do, **details})


def play(desk, moves):
    """Whoever is to move makes each."""
    for word in moves.split():
        if isinstance(work := desk.work(), Choose):
            state = work.line.last.state
            desk.match.take(
                work, word if word == "swap" else work.line.game.parse_move(state, word)
            )
        else:
            obey(desk, "move", move=word)


def view_of(desk):
    return json.loads(json.dumps(desk_view(desk, WinRates())))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ({"do": "move", "move": "d4"}, "occupied"),
        ({"do": "move", "move": "swap"}, "without the swap rule"),
        ({"do": "move", "move": 3}, "does not understand"),
        ({"do": "new", "setup": {"game": "os:getcwd"}}, "unknown game"),
        ({"do": "new", "setup": {"size": "40"}}, "unacceptable size"),
        ({"do": "new", "setup": {"white_level": 11}}, "white_level must be"),
        ({"do": "new", "setup": {"white_network": "../net"}}, "no network ../net"),
        ({"do": "resume", "setup": {"size": "7"}, "moves": ["a1", "a1"]}, "occupied"),
        ({"do": "open", "file": "19v20.npy", "number": 3}, "holds 2"),
        (["new"], "does not understand"),
    ],
)
def test_a_refused_command_changes_nothing(desk, command, cause):
    play(desk, "d4 c5")
    before = view_of(desk)
    with pytest.raises(InputError, match=cause):
        desk.obey(command)
    assert view_of(desk) == before


def test_a_person_cannot_move_for_the_engine_but_can_undo_while_it_thinks(desk):
    play(desk, "d4")
    with pytest.raises(InputError, match="engine's turn"):
        obey(desk, "move", move="c5")
    obey(desk, "undo")
    assert not desk.sheet.line.turns and not isinstance(desk.work(), Choose)


def test_looking_back_does_not_disturb_the_engine(desk):
    play(desk, "d4 c5 e3")
    thinking = desk.work()
    obey(desk, "goto", turn=1)
    assert desk.work() == thinking
    play(desk, "a1")
    assert (desk.sheet.cursor, len(desk.sheet.line.turns)) == (1, 4)


def test_a_swap_on_an_oblong_board_trades_the_players(desk):
    obey(desk, "new", setup={"size": "3x2", "swap": True})
    play(desk, "a1 swap")
    view = view_of(desk)
    assert [player["name"] for player in view["players"]] == ["Level 7", "You"]
    assert view["play"]["awaitsPerson"] and view["board"]["stones"][0][0] == 1
    play(desk, "b1 a2")
    assert (desk.record().white, desk.record().black_value) == ("human", 1)
    for remaining in (["a1", "swap"], []):
        obey(desk, "undo")
        assert desk.sheet.line.words() == remaining


def test_analysis_pauses_the_game_and_leaves_it_as_it_was(desk):
    play(desk, "d4 c5 e3")
    obey(desk, "mode", mode="analyse")
    obey(desk, "goto", turn=0)
    play(desk, "d4 a1 b2")
    assert isinstance(desk.work(), Analyse) and desk.sheet.fork == 1
    assert len(desk.record().moves) == 3
    obey(desk, "mode", mode="play")
    assert desk.sheet.line.words() == ["d4", "c5", "e3"] and isinstance(desk.work(), Choose)


def test_the_saved_commands_rebuild_the_desk(desk, menu, library):
    def check():
        rebuilt = Desk(menu, library)
        for command in view_of(desk)["saved"]:
            rebuilt.obey(command)
        assert view_of(rebuilt) == view_of(desk)

    play(desk, "d4 c5")
    obey(desk, "resign")
    check()
    obey(desk, "open", file="run/replay/round-000003-7x7.games", number=1)
    obey(desk, "step", by=-1)
    check()
    obey(desk, "mode", mode="analyse")
    play(desk, "a1 b2")
    obey(desk, "step", by=-1)
    check()
    obey(desk, "mode", mode="play")
    check()


def test_analysis_takes_the_opponents_network_only_for_that_game(desk):
    obey(desk, "new", setup={"size": "7", "white_network": "random playouts"})
    assert desk.network == "random playouts"
    obey(desk, "new", setup={"game": "tictactoe", "white_network": "random playouts"})
    obey(desk, "open", file="run/replay/round-000003-7x7.games", number=1)
    assert desk.network == "hex"


def test_a_game_outlives_its_network(desk):
    obey(desk, "resume", setup={"size": "7", "white_network": "gone"}, moves=["d4"])
    assert desk.work().seat.network == "hex"


REQUESTS = [
    {"do": "new", "setup": {"game": "hex", "size": "7", "swap": True, "seconds": 1, "komi": 0}},
    {"do": "resume", "setup": {"size": "7", "white_level": 1}, "moves": ["a1", "b2"]},
    {"do": "open", "file": "19v20.npy", "number": 1},
    *({"do": "move", "move": "a1"}, {"do": "resign", "colour": 1}, {"do": "step", "by": -1}),
    *({"do": "mode", "mode": "analyse"}, {"do": "network", "name": "hex"}),
]


@given(st.one_of([mutated_json(request) for request in REQUESTS]))
def test_a_mangled_request_is_obeyed_or_changes_nothing(menu, library, command):
    desk = Desk(menu, library)
    play(desk, "d4 c5")
    before = view_of(desk)
    try:
        desk.obey(command)
    except InputError:
        assert view_of(desk) == before
    assert view_of(desk)["type"] == "view"
