"""A cache folder that is damaged or cannot be written changes nothing but the time."""

import errno
import os

import pytest
from numba.core import event
from support import run_plyzero, tiny_model

from plyzero.engine.solver.kernel_cache import cached_kernel
from plyzero.engine.support import cache

SCRIPT = "play b b2\nall_legal_moves\n"


def damage(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    for number, path in enumerate(sorted(files)):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 0xFF
        path.write_bytes(data if number % 2 else data[: len(data) // 2])
    return {path: path.read_bytes() for path in files}


def test_the_engine_answers_the_same_and_repairs_its_programs(tmp_path, tmp_path_factory):
    tiny_model().save(model := tmp_path_factory.mktemp("model") / "tiny.safetensors")

    def converse(folder):
        variables = {"PLYZERO_CACHE": str(folder)}
        result = run_plyzero("--boardsize", 3, "--model", model, stdin=SCRIPT, env=variables)
        return result.returncode, result.stdout, result.stderr

    expected = converse(tmp_path)
    assert expected == (0, "= \n\n= resign a1 b1 c1 a2 c2 a3 b3 c3\n\n", "")
    damaged = damage(tmp_path)
    assert converse(tmp_path) == expected
    stored = list(tmp_path.glob("compiled/*"))
    assert any(path.read_bytes() != damaged[path] for path in stored)
    assert converse(stored[0] / "below a file") == expected


def test_a_damaged_entry_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYZERO_CACHE", str(tmp_path))
    for key in "ab":
        cache.write(key, key.encode() * 100)
    (tmp_path / "compiled" / "a").write_bytes(b"a" * 116)
    assert [cache.read(key) for key in "abc"] == [None, b"b" * 100, None]


def test_the_entries_used_longest_ago_make_room(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYZERO_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "LARGEST_CACHE", 3500)
    (notes := tmp_path / "notes.txt").write_text("not ours" * 1000)
    for age, key in enumerate("abc"):
        cache.write(key, bytes(1000))
        os.utime(tmp_path / "compiled" / key, (age, age))
    cache.read("a")
    cache.write("d", bytes(1000))
    assert [key for key in "abcd" if cache.read(key)] == ["a", "c", "d"] and notes.exists()


def doubled(number):
    return 2 * number


def was_cached():
    with event.install_recorder("numba:compile") as compilations:
        assert cached_kernel(doubled, [])(21) == 42
    return not compilations.buffer


def test_the_solver_works_on_a_full_disk(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setenv("PLYZERO_CACHE", str(tmp_path))
    with monkeypatch.context() as full:
        full.setattr(os, "replace", refuse)
        assert not was_cached()
    assert [was_cached(), was_cached()] == [False, True]


@pytest.mark.parametrize("is_usable", [True, False])
def test_the_solvers_machine_code_is_trusted_only_if_whole(tmp_path, monkeypatch, is_usable):
    (tmp_path / "file").write_text("in the way")
    monkeypatch.setenv("PLYZERO_CACHE", str(tmp_path / ("cache" if is_usable else "file")))
    assert [was_cached(), was_cached()] == [False, is_usable]
    damage(tmp_path)
    assert [was_cached(), was_cached()] == [False, is_usable]
