import os
from unittest.mock import patch

import pytest
from support.benchmarks import rows_of


@pytest.fixture(autouse=True)
def own_environment():
    """The benchmark sets the number of threads."""
    with patch.dict(os.environ):
        yield


def test_both_searches_are_timed():
    sizes = ("--trees", 2, "--simulations", 4, "--blocks", 0, "--seconds", 0.01)
    ((*case, ours, theirs, _),) = rows_of("against-mctx", "speed", "tic_tac_toe", *sizes)
    assert case == ["tic_tac_toe", "constant", "2"]
    assert all(float(rate.replace(",", "")) > 0 for rate in (ours, theirs))


def test_the_rival_loop_gets_at_least_our_time():
    sizes = ("--blocks", 1, "--channels", 8, "--games", 8, "--moves", 16, "--pairs", 2)
    ours, theirs = rows_of("against-mctx", "othello", "--minutes", 0.02, *sizes)
    assert "of 4" in ours[4]
    assert int(theirs[3].replace(",", "")) >= int(ours[3].replace(",", ""))
