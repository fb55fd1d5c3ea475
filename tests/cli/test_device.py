"""A driver that is missing or broken, played by a JAX plugin that fails as the real ones do."""

import os

import pytest
from support import run_plyzero

FAILS_TO_LOAD = "def initialize(): raise RuntimeError('cuInit failed\\nand a long story')"
FAILS_TO_START = """
from jax.extend.backend import register_backend_factory
def start(): raise RuntimeError('cuInit failed\\nand a long story')
def initialize(): register_backend_factory('rocm', start, priority=400, fail_quietly=False)
"""


def converse(folder, plugin, *flags):
    (folder / "jax_plugins").mkdir(exist_ok=True)
    (folder / "jax_plugins" / "broken.py").write_text(plugin)
    paths = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    variables = {"PYTHONPATH": paths, "JAX_PLATFORMS": "", "PLYZERO_DEVICE": "auto"}
    result = run_plyzero("--boardsize", 4, *flags, stdin="play b a1\n", env=variables)
    return result.returncode, result.stdout, result.stderr.splitlines()


@pytest.mark.parametrize("plugin", [FAILS_TO_LOAD, FAILS_TO_START], ids=["load", "start"])
def test_auto_says_one_line_and_carries_on(tmp_path, plugin):
    status, replies, (line,) = converse(tmp_path, plugin)
    assert (status, replies) == (0, "= \n\n")
    assert line.startswith("using the CPU") and "cuInit failed" in line


def test_a_gpu_that_was_asked_for_is_an_error(tmp_path):
    status, _, (line,) = converse(tmp_path, FAILS_TO_START, "--device", "gpu")
    assert status == 1 and line.startswith("plyzero: no GPU can be used") and "cuInit" in line


def test_the_cpu_leaves_the_driver_alone(tmp_path):
    assert converse(tmp_path, FAILS_TO_START, "--device", "cpu") == (0, "= \n\n", [])
