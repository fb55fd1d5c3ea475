import pytest

from plyzero.engine.settings import Settings
from plyzero.protocol.gtp.dialects import dialect_of
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.server import Server


@pytest.fixture
def server(replies):
    engine = Engine("connect4", None, None, Settings(max_simulations=30))
    return Server(lambda: engine, replies.append, dialect_of("connect4"))


@pytest.mark.parametrize(("game", "is_listed"), [("hex", False), ("go", False), ("gomoku", True)])
def test_rules_are_offered_only_where_gogui_reads_them_rightly(game, is_listed):
    _, listing = Server(None, None, dialect_of(game)).execute(parse_request("list_commands"))
    assert ("gogui-rules_legal_moves" in listing.split()) == is_listed


def test_gogui_can_follow_a_game_of_connect_four(ask, server):
    assert ask("gogui-rules_game_id") == "Connect4"
    assert ask("boardsize 7", "clear_board", "gogui-rules_board_size") == "7 6"
    assert ask("play B A1", "gogui-rules_legal_moves") == "A2 B1 C1 D1 E1 F1 G1"
    assert ask("gogui-rules_side_to_move") == "white"
    assert not server.execute(parse_request("final_score"))[0]
    assert not server.execute(parse_request("play W pass"))[0]
    ask("play W B1", "play B 1", "play W 2", "play B 1", "play W 2", "play B 1")
    assert ask("gogui-rules_board").split("\n")[2:4] == ["X . . . . . .", "X O . . . . ."]
    assert (ask("gogui-rules_legal_moves"), ask("gogui-rules_final_result")) == ("", "Black wins.")
    assert (ask("genmove b"), ask("genmove w"), ask("final_score")) == ("pass", "resign", "B+")
    assert ask("play W pass", "gogui-rules_side_to_move") == "white"
