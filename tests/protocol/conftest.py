import pytest

from plyzero.engine.settings import Settings
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.server import Server


@pytest.fixture
def replies():
    return []


@pytest.fixture
def server(replies):
    return Server(lambda: Engine("hex", "4", None, Settings(max_simulations=30)), replies.append)


@pytest.fixture
def ask(server):
    """Runs commands that must succeed, and gives the last one's text."""

    def ask(*lines):
        for line in lines:
            succeeded, text = server.execute(parse_request(line))
            assert succeeded, text
        return text

    return ask
