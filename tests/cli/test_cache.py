"""A cache folder that is damaged or cannot be written changes nothing but the time."""

import numba
import pytest
from support import run_plyzero

from plyzero.engine.solver.kernel_cache import keep_compiled

SCRIPT = "play b b2\nall_legal_moves\n"


def damage(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    for number, path in enumerate(sorted(files)):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 0xFF
        path.write_bytes(data if number % 2 else data[: len(data) // 2])
    return {path: path.read_bytes() for path in files}


def test_the_engine_answers_the_same_and_repairs_its_programs(tmp_path):
    def converse(cache):
        variables = {"PLYZERO_CACHE": str(cache), "JAX_COMPILATION_CACHE_DIR": f"{cache}/compiled"}
        result = run_plyzero("--boardsize", 3, stdin=SCRIPT, env=variables)
        return result.returncode, result.stdout, result.stderr

    expected = converse(tmp_path)
    assert expected == (0, "= \n\n= resign a1 b1 c1 a2 c2 a3 b3 c3\n\n", "")
    damaged = damage(tmp_path)
    assert converse(tmp_path) == expected
    (step,) = tmp_path.glob("compiled/jit__stepped-*")
    assert step.read_bytes() != damaged[step]
    assert converse(step / "below a file") == expected


def doubled(number):
    return 2 * number


@pytest.mark.parametrize("is_usable", [True, False])
def test_the_solvers_machine_code_is_trusted_only_if_whole(tmp_path, monkeypatch, is_usable):
    def was_cached():
        keep_compiled(dispatcher := numba.njit(doubled), doubled, [])
        assert dispatcher(21) == 42
        return bool(dispatcher.stats.cache_hits)

    (tmp_path / "file").write_text("in the way")
    monkeypatch.setenv("PLYZERO_CACHE", str(tmp_path / ("cache" if is_usable else "file")))
    assert [was_cached(), was_cached()] == [False, is_usable]
    damage(tmp_path)
    assert [was_cached(), was_cached()] == [False, is_usable]
