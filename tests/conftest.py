import gc
import os
import signal
from pathlib import Path

import hypothesis
import pytest

from plyzero.engine.runtime import configure_jax, prefer_device

TESTS = Path(__file__).parent

# Kept between runs, and shared with the processes that tests start, to save compile time.
os.environ.setdefault("PLYZERO_CACHE", str(TESTS.parent / ".pytest_cache" / "plyzero"))
prefer_device(os.environ.get("PLYZERO_DEVICE", "cpu"))
configure_jax()

# A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The same examples every time. `--hypothesis-profile long` tries many new ones.
UNHURRIED = {
    "deadline": None,
    "database": None,
    "suppress_health_check": list(hypothesis.HealthCheck),
}
hypothesis.settings.register_profile("long", max_examples=2000, derandomize=False, **UNHURRIED)
hypothesis.settings.register_profile("seeded", max_examples=100, derandomize=True, **UNHURRIED)
hypothesis.settings.load_profile("seeded")


def pytest_configure():
    import jax  # only after `configure_jax`
    from support.sources import WithTests

    from plyzero.engine.compiler import sources

    sources.OURS = WithTests()
    # For the tests' own `jit` and eager operations. Child processes run as a user's would.
    jax.config.update("jax_compilation_cache_dir", str(Path(os.environ["PLYZERO_CACHE"], "jax")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")
    parser.addoption("--quick", action="store_true", help="Only the files in tests/quick.txt.")


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--quick") and collection_path.name.startswith("test_"):
        listed = (TESTS / "quick.txt").read_text().split()
        return collection_path.relative_to(TESTS).as_posix() not in listed or None
    return None


@pytest.fixture(autouse=True, scope="module")
def earlier_files_objects_are_not_collected():
    """Or each full collection, such as the page's when it drops a tree, walks millions of them."""
    gc.collect()
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr[-1]}"
    return report
