"""A tab's commands, with the engine's decisions supplied by the test."""

import json
import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.mutations import mutated_json

from plyzero.engine.errors import InputError
from plyzero.engine.records import sgf
from plyzero.protocol.web.tab_state import TabState
from plyzero.protocol.web.tab_view import tab_view
from plyzero.protocol.web.work import Analyse, Choose, WinRates


@pytest.fixture
def state(menu, library):
    return TabState(menu, library)


def obey(state, do, **details):
    state.obey({"do": do, **details})


def play(state, moves):
    """Whoever is to move makes each."""
    for word in moves.split():
        if isinstance(work := state.work(), Choose):
            last = work.position.state
            state.match.take(
                work, word if word == "swap" else work.position.game.parse_move(last, word)
            )
        else:
            obey(state, "move", move=word)


def listed(state):
    return [turn["move"] for turn in view_of(state)["turns"]]


def saved_game(state):
    return next(sgf.loads(state.study.live.sgf_text()))


def view_of(state):
    return json.loads(json.dumps(tab_view(state, WinRates())))


def rebuilt(state, menu, library):
    twin = TabState(menu, library)
    for command in view_of(state)["saved"]:
        twin.obey(command)
    return twin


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
def test_a_refused_command_changes_nothing(state, command, cause):
    play(state, "d4 c5")
    before = view_of(state)
    with pytest.raises(InputError, match=cause):
        state.obey(command)
    assert view_of(state) == before


def test_a_person_cannot_move_for_the_engine_but_can_undo_while_it_thinks(state):
    play(state, "d4")
    with pytest.raises(InputError, match="engine's turn"):
        obey(state, "move", move="c5")
    obey(state, "undo")
    assert not state.match.live.turns and not isinstance(state.work(), Choose)


def test_looking_back_does_not_disturb_the_engine(state):
    play(state, "d4 c5 e3")
    thinking = state.work()
    obey(state, "goto", turn=1)
    assert state.work() == thinking
    play(state, "a1")
    assert (view_of(state)["cursor"], len(state.match.live.turns)) == (1, 4)


def test_a_swap_on_an_oblong_board_trades_the_players(state):
    obey(state, "new", setup={"size": "3x2", "opening": "swap"})
    play(state, "a1 swap")
    view = view_of(state)
    assert [player["name"] for player in view["players"]] == ["Level 7", "You"]
    assert view["play"]["awaitsPerson"] and view["board"]["stones"][0][0] == 1
    play(state, "b1 a2")
    assert (saved_game(state).white, saved_game(state).black_value) == ("human", 1)
    for remaining in (["a1", "swap"], []):
        obey(state, "undo")
        assert listed(state) == remaining


def test_analysis_pauses_the_game_and_leaves_it_as_it_was(state):
    play(state, "d4 c5 e3")
    obey(state, "mode", mode="analyse")
    obey(state, "goto", turn=0)
    play(state, "d4 a1 b2")
    assert isinstance(state.work(), Analyse) and view_of(state)["fork"] == 1
    assert len(saved_game(state).moves) == 3
    obey(state, "mode", mode="play")
    assert listed(state) == ["d4", "c5", "e3"] and isinstance(state.work(), Choose)


def test_the_saved_commands_rebuild_the_state(state, menu, library):
    def check():
        assert view_of(rebuilt(state, menu, library)) == view_of(state)

    play(state, "d4 c5")
    obey(state, "resign")
    check()
    obey(state, "open", file="run/replay/round-000003-7x7.games", number=1)
    obey(state, "step", by=-1)
    check()
    obey(state, "mode", mode="analyse")
    play(state, "a1 b2")
    obey(state, "step", by=-1)
    check()
    obey(state, "mode", mode="play")
    check()


def test_analysis_takes_the_opponents_network_only_for_that_game(state):
    obey(state, "new", setup={"size": "7", "white_network": "random playouts"})
    assert state.network == "random playouts"
    obey(state, "new", setup={"game": "tictactoe", "white_network": "random playouts"})
    obey(state, "open", file="run/replay/round-000003-7x7.games", number=1)
    assert state.network == "hex"


@pytest.mark.parametrize("tail", ["7", "7r9,,a1", "7,a1:Sb2,c3:fb", "7,a1,:rw", "3x2,b1:sa1,b2"])
def test_a_pasted_link_is_given_back(state, tail):
    obey(state, "paste", text=(link := f"https://hexworld.org/board/#{tail}"))
    assert view_of(state)["link"] == link


def test_a_game_outlives_its_network(state):
    obey(state, "resume", setup={"size": "7", "white_network": "gone"}, moves=["d4"])
    assert state.work().seat.network == "hex"


REQUESTS = [
    {
        "do": "new",
        "setup": {"game": "hex", "size": "7", "opening": "swap", "seconds": 1, "komi": 0},
    },
    {"do": "resume", "setup": {"size": "7", "white_level": 1}, "moves": ["a1", "b2"]},
    {"do": "open", "file": "19v20.npy", "number": 1},
    {"do": "study again", "sgf": "(;GM[11]SZ[7];B[a1])", "cursor": 1, "tip": 1, "charset": "gbk"}
    | {"origin": ["19v20.npy", 1], "digest": "", "opening": "", "fileName": "", "isBlank": True},
    {"do": "resume", "setup": {"size": "7", "clock": "60+1"}, "moves": ["a1"], "loss": [1, "time"]}
    | {"times": [[0, 1.5]], "toggled": [], "undone": [["b2"]], "isPaused": False, "key": "k"},
    {"do": "paste", "text": "#7,a1:s"},
    *({"do": "type", "text": "resign"}, {"do": "time", "spent": 5}),
    *({"do": "move", "move": "a1"}, {"do": "resign"}, {"do": "step", "by": -1}),
    *({"do": "mode", "mode": "analyse"}, {"do": "network", "name": "hex"}),
]


@given(st.one_of([mutated_json(request) for request in REQUESTS]))
def test_a_mangled_request_is_obeyed_or_changes_nothing(menu, library, command):
    state = TabState(menu, library)
    play(state, "d4 c5")
    before = view_of(state)
    try:
        state.obey(command)
    except InputError:
        assert view_of(state) == before
    assert view_of(state)["type"] == "view"


def random_command(state, chance, earlier):
    study = state.study
    cell, node = chance.randrange(49), chance.randrange(len(study.nodes))
    move = {"do": "move", "move": f"{'abcdefg'[cell % 7]}{1 + cell // 7}"}
    key, before = chance.choice(earlier or [(None, None)])
    return chance.choice(
        [
            *[move] * 6,
            *({"do": "mode", "mode": mode} for mode in ("play", "analyse")),
            *({"do": name} for name in ("undo", "redo", "resign", "study", "promote", "delete")),
            *({"do": name} for name in ("other side", "leave variation")),
            {"do": "move", "move": "swap"},
            {"do": "step", "by": chance.choice([-2, -1, 1, 9])},
            {"do": "aside", "by": chance.choice([-1, 1])},
            {"do": "node", "index": node},
            {"do": "comment", "key": study.key, "index": node, "text": chance.choice(["", "x"])},
            {"do": "stone", "cell": cell, "colour": chance.choice([0, 1, None])},
            {"do": "mark", "cell": cell, "shape": chance.choice(["letter", "triangle"])},
            {"do": "revert", "key": key, "to": before},
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_no_command_parts_the_saved_game_from_the_played_one(state, menu, library, seed):
    chance, earlier = random.Random(seed), []
    obey(state, "new", setup={"size": "7", "white": "person", "opening": "swap"})
    for _ in range(250):
        command, was_analysing = random_command(state, chance, earlier), state.mode == "analyse"
        played = state.match.live.words(), state.match.live.verdict
        with suppress(InputError):
            earlier += [(n["key"], n["before"]) for n in state.obey(command) if "before" in n]
        live = state.match.live
        assert not was_analysing or (live.words(), live.verdict) == played
        saved = next(sgf.loads(state.match.study.live.sgf_text()))
        assert (saved.moves, saved.black_value) == (live.position.moves, live.record().black_value)
        if chance.random() < 0.2:
            view, state = view_of(state), rebuilt(state, menu, library)
            assert view_of(state) == view
