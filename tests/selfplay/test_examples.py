"""Training sees the positions that a record holds, however they came about."""

from dataclasses import replace

import jax
import numpy as np
import pytest

from plyzero.engine.games.territory import Tally
from plyzero.engine.records import packed, sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.losses import left_out
from plyzero.engine.support import batches
from plyzero.models.training import TrainingConfig
from plyzero.selfplay.learn.examples import examples_of

GAMES = [
    ";B[cc];W[dd]",
    "RU[Chinese]KM[0.5]HA[2]AB[bb][dd];W[cc];B[bc]",
    "RU[AGA]AB[aa][bb]AW[ee];W[cc];B[bc];B[cb]",
    "RU[Japanese];B[ab];W[aa];B[ba];AW[ee];W[dd];B[cc]",
]


def records_of(*games):
    return list(sgf.loads("".join(f"(;SZ[5]RE[B+1]{game})" for game in games)))


def through_a_packed_file(records, folder):
    write_records(folder / "a.games", records)
    return read_records(folder / "a.games")


@pytest.mark.parametrize("is_packed", [False, True])
def test_examples_have_the_set_up_the_rules_and_the_prisoners(tmp_path, is_packed):
    records = records_of(*GAMES)
    given = through_a_packed_file(records, tmp_path) if is_packed else records
    examples = examples_of(given, TrainingConfig())
    played = [
        (position.with_turn(move.colour).state, move.action)
        for record in records
        for position, move in [*zip(record.positions(), record.moves, strict=False)][record.setup :]
    ]
    states, actions = batches.stack(played)
    jax.tree.map(np.testing.assert_array_equal, examples.states, states)
    np.testing.assert_array_equal(examples.policy.argmax(-1), actions)
    np.testing.assert_array_equal(examples.value, 1 - 2 * states.to_play)


def test_only_a_searchs_own_games_teach_ownership(tmp_path):
    """People leave dead stones on the board, in whatever format their games are kept."""
    (record,) = records_of(";B[cc];W[];B[]")
    (converted,) = through_a_packed_file([record], tmp_path)
    searched = replace(converted, action_values=np.ones_like(converted.action_values))
    owners = examples_of([record, converted, searched], TrainingConfig()).ownership
    assert np.isnan(owners[:6]).all() and owners[6:].mean(-1).tolist() == [1, -1, 1]


def test_prisoners_from_before_a_set_up_are_kept_or_named(tmp_path):
    (record,) = records_of(GAMES[-1])
    (kept,) = through_a_packed_file([record], tmp_path)
    assert kept.tally == record.tally == Tally(white_captured=1, handicap=1)
    part = "prisoners and handicap from before a set-up"
    assert part not in left_out([record], packed.FORMAT) | left_out([record], sgf.FORMAT)
    assert part in left_out([kept], sgf.FORMAT)
