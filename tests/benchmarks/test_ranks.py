import json
from copy import deepcopy

import pytest
from support.benchmarks import rows_of

from benchmarks import ranks


def test_calibrating_moves_only_the_rank_that_is_named(tmp_path, monkeypatch):
    before = deepcopy(ranks.TABLE)
    (file := tmp_path / "ranks.json").write_text(json.dumps(before))
    monkeypatch.setattr(ranks, "TABLE_FILE", file)
    monkeypatch.setitem(ranks.TABLE, "hex", dict(before["hex"]))
    (row,) = rows_of("ranks", "hex", "600", "--write", 2, "--games", 2)
    assert row[:2] == ["hex", "600"] and row[3:6] == ["800", "24%", "2"]
    after = json.loads(file.read_text())
    assert after["hex"]["600"] == pytest.approx(float(row[2]), abs=0.01)
    assert after["hex"].pop("600") != before["hex"].pop("600") and after == before


def test_a_level_gets_a_rank():
    ((_, level, skill, _),) = rows_of("levels", "hex", 1, "--games", 2)
    assert level == "1" and -4 < float(skill) < -2


def test_manners():
    rows = rows_of("manners", "--games", 1)
    assert [row[2] for row in rows[:2]] == ["0", "0"] and float(rows[-1][2][:-1]) >= 20
