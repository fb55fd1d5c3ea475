from dataclasses import replace

import numpy as np
import pytest
from support import SMALL_BOARD, tiny_model

from plyzero.engine.errors import InputError
from plyzero.engine.position import Position
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.models.resnet.model import AS_IT_IS, Model
from plyzero.selfplay.learn.calibration import calibration_curve


def test_a_curve_follows_the_results_where_there_are_enough():
    table = np.zeros((5, 3))
    assert calibration_curve(table) == pytest.approx(AS_IT_IS)
    table[2] = 1e6 * np.array([1, 0.75, 0.95])
    assert calibration_curve(table)[::5] == pytest.approx((0, 0.9, 1), abs=1e-3)
    table[2] /= 1e6
    assert calibration_curve(table)[5] == pytest.approx(0.5, abs=0.01)


def test_what_is_shown_goes_through_a_files_calibration(tmp_path):
    doubling = tuple(min(2 * step, 1) for step in AS_IT_IS)
    replace(tiny_model(), calibration=doubling).save(path := tmp_path / "w.safetensors")
    position, settings = Position.start(SMALL_BOARD).play(1), Settings(20, max_time=0)
    plain, doubled = (
        (raw_evaluation_of(position, each).value, Searcher().search(position, each, settings).value)
        for each in (tiny_model().evaluator(), Model.load(path, SMALL_BOARD).evaluator())
    )
    assert all(plain) and doubled == pytest.approx(2 * np.array(plain), abs=1e-5)
    replace(tiny_model(), calibration=(0, 2)).save(path)
    with pytest.raises(InputError, match="calibration"):
        Model.load(path, SMALL_BOARD)
