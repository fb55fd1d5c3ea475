import subprocess
import sys
import threading

import pytest
from support import wait_until

from plyzero.engine.errors import InputError
from plyzero.protocol.line_server import LineServer, explain


class Toy(LineServer):
    """A line is the name of a command, and `!` interrupts."""

    def __init__(self, **commands):
        self.replies, self.commands, self.has_ended = [], commands, False
        super().__init__(self.replies.append)

    def parse(self, line):
        return self.interrupt() if line == "!" else line or None

    def answer(self, request):
        return self.commands[request](self)

    def on_end_of_input(self):
        self.has_ended = True


def test_an_interrupt_reaches_the_requests_before_it_and_no_later_one():
    server = Toy(wait=lambda s: wait_until(s.interrupted), look=Toy.interrupted)
    server.serve(["wait", "look", "!", "look"])
    assert server.replies[-2:] == [True, False] and server.has_ended


def test_a_request_may_ignore_old_interrupts_and_still_gets_new_ones():
    def lines():
        yield from ("think", "!")
        wait_until(lambda: seen)
        yield "!"

    def think(server):
        wait_until(server.interrupted)
        server.ignore_interrupts_so_far()
        seen.append(server.interrupted())
        wait_until(server.interrupted)

    seen = []
    Toy(think=think).serve(lines())
    assert seen == [False]


def test_any_line_counts_as_input_even_one_that_gets_no_reply():
    def lines():
        yield "watch"
        wait_until(lambda: server.replies)
        seen.append(server.replies[0]())
        yield ""
        seen.append(server.replies[0]())

    seen, server = [], Toy(watch=Toy.watch_for_input)
    server.serve(lines())
    assert seen == [False, True]


def test_a_command_takes_further_lines_and_nothing_is_answered_after_a_stop():
    server = Toy(take=lambda s: f"took {s.next_part()}", quit=Toy.stop)
    server.serve(["take", "quit", "quit", "take"])
    assert server.replies == ["took quit"] and not server.has_ended
    server.serve(["take"])
    assert server.replies[1:] == ["took None"] and server.has_ended


def test_an_engine_is_made_once_for_a_key_and_one_that_is_outdated_never():
    server, made, release = Toy(), [], threading.Event()
    server.background.submit(release.wait)
    loadings = [server.load(lambda key=key: made.append(key), key) for key in "abb"]
    release.set()
    loadings[-1].result()
    assert made == ["b"] and loadings[0].cancelled()


def test_errors_are_explained_unless_the_client_has_hung_up():
    assert explain(InputError("no such\nmove"), "play") == "no such?move"
    assert explain(KeyError(3), "play") == "internal error: KeyError: 3"
    assert explain(KeyError(3), "play", is_brief=True) == "internal error: KeyError"
    with pytest.raises(BrokenPipeError):
        explain(BrokenPipeError(), "play")


def test_the_handshakes_are_answered_without_jax():
    script = """
import sys
from plyzero.engine.settings import Settings
from plyzero.protocol.gomocup.brain import Brain
from plyzero.protocol.gtp.server import Server
from plyzero.protocol.uci.server import UciServer
Server(None, print).serve(["protocol_version"])
Brain(None, Settings(), print).serve(["ABOUT"])
UciServer(None, Settings(), print).serve(["uci"])
print("jax" in sys.modules)
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert (lines[0], lines[-2:]) == ("= 2", ["uciok", "False"]) and 'name="plyzero"' in lines[3]
