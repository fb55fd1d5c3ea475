import pytest

from plyzero.engine.errors import InputError
from plyzero.engine.settings import Settings
from plyzero.protocol.gomocup.brain import Brain
from plyzero.protocol.uci.server import UciServer


def uci(settings, *lines):
    said = []
    UciServer(None, settings, said.append).serve(iter(lines))
    return "\n".join(said)


def test_uci_elo_holds_only_while_the_strength_is_limited():
    search = ("position startpos moves e2e4 e7e5 g1f3 b8c6", "go nodes 40")
    said = uci(
        Settings(),
        *("setoption name UCI_Elo value 800", *search),
        *("setoption name UCI_LimitStrength value true", *search),
    )
    full, limited, _ = said.split("bestmove")
    assert " nodes 40 " in full and " nodes 1 " in limited and "error" not in said


def test_the_flag_sets_ucis_options():
    said = uci(Settings(rank="1100"), "uci")
    assert "UCI_Elo type spin default 1100 min 800 max 3000" in said
    assert "UCI_LimitStrength type check default true" in said
    with pytest.raises(InputError, match="a rank in chess must be a whole number from 800"):
        uci(Settings(rank="3k"))


def test_a_gomocup_manager_sets_the_rank():
    said = []
    lines = ["INFO rank 3k", "INFO rank 600", "INFO max_node 50", "START 15", "BEGIN", "BEGIN"]
    Brain(None, Settings(use_solver=False, num_threads=1), said.append).serve(iter(lines))
    assert said[1].startswith("ERROR the ranks of gomoku are like 600")
    assert said[2].startswith("MESSAGE 1 simulations")
