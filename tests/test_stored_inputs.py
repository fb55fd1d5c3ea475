"""Networks with fewer inputs than today's must open whole: a chess run of release 0.15.0, with 15
planes and 6 scalars, and its shogi weights, with 30 and 15."""

import jax
import numpy as np
import pytest
from support import ROOT

from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.models import optimiser, training
from plyzero.models.resnet import model
from plyzero.models.resnet.architecture import Architecture
from plyzero.selfplay.loop import folder

RUN = folder.RunFolder(ROOT / "tests" / "stored" / "run-2-chess")
GAME = make_game("chess")


def test_weights_compute_what_they_did():
    position = Position.start(GAME).play_text("e2e4").play_text("d7d5").play_text("f1b5")
    opinion = raw_evaluation_of(position, model.Model.load(RUN.best, GAME).evaluator())
    priors = [0.20388, 0.2052, 0.19917, 0.19632, 0.19543]
    values = [-0.01009, -0.01982, 0.01924, 0.04282, 0.04558]
    assert opinion.value == pytest.approx(0.01095, abs=1e-4)
    assert opinion.priors[position.legal_actions] == pytest.approx(priors, abs=1e-4)
    assert opinion.action_values[position.legal_actions] == pytest.approx(values, abs=1e-4)


def test_shogi_weights_compute_what_they_did_for_the_same_action_numbers():
    position = Position.start(game := make_game("shogi"))
    for word in ("7g7f", "3c3d", "8h2b+", "3a2b", "B*3c"):
        position = position.play_text(word)
    weights = model.Model.load(ROOT / "tests" / "stored" / "shogi-2.safetensors", game)
    opinion, actions = raw_evaluation_of(position, weights.evaluator()), position.legal_actions
    priors = [0.10292, 0.12301, 0.13628, 0.14359, 0.20319, 0.12384, 0.16718]
    values = [-0.20727, -0.10791, -0.43703, -0.3839, -0.42981, -0.14029, -0.28053]
    assert actions == [43, 52, 196, 222, 295, 789, 1996]
    assert " ".join(map(position.format, actions)) == "5a5b 4a4b 5a6b 2b3c 8b4b 2a3c B*4b"
    assert opinion.value == pytest.approx(-0.22759, abs=1e-4)
    assert opinion.priors[actions] == pytest.approx(priors, abs=1e-4)
    assert opinion.action_values[actions] == pytest.approx(values, abs=1e-4)


def test_each_weight_of_a_run_keeps_its_moments():
    progress, trainer = RUN.resume(GAME, training.TrainingConfig())
    state, stored = jax.device_get(trainer.state), folder.FORMAT.read(RUN.state)[1]
    assert progress.round == 2 and state.steps == stored["steps"] > 0
    packed, unpack = optimiser._packed(state.params)
    arrays = folder._optimiser_arrays(state.optimiser)
    names = [name for name in arrays if name.endswith("/rest")]
    assert len(names) == 2
    for name in names:
        moments = unpack(packed | {"rest": arrays[name]})
        for layer, inputs in (("stem", 15), ("scalars", 6)):
            old, new = np.split(moments[layer]["kernel"], [inputs], -2)
            assert old.any() and not new.any()
            moments[layer]["kernel"] = old
        for part, array in moments["move_output"].items():
            moments["move_output"][part], new = np.split(array, [146], -1)
            assert new.size and not new.any()
        assert np.array_equal(optimiser._packed(moments)[0]["rest"], stored[name])


@pytest.mark.parametrize(("planes", "scalars"), [(14, 6), (16, 6), (15, 9), (48, 6), (49, 9)])
def test_other_numbers_of_inputs_are_refused(planes, scalars):
    arrays = model.FORMAT.read(RUN.best)[1]
    arrays |= {"stem/kernel": np.zeros((9, planes, 4)), "scalars/kernel": np.zeros((scalars, 4))}
    with pytest.raises(ValueError, match="kernel has the shape"):
        model.params_from_arrays(GAME, Architecture(blocks=1, channels=4), arrays)
