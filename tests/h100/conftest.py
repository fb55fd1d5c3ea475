"""These tests compile for an H100 and run nothing on it. They have an environment of their own,
with requirements.txt, since JAX's CUDA plugin would change what every other test sees."""

import jax
import pytest

from plyzero.engine.runtime import THREADS_VARIABLE

# A program for a device that is not there cannot be loaded again.
jax.config.update("jax_enable_compilation_cache", False)

# In Pallas's interpreter a warpgroup may wait on a thread of XLA's pool, so each needs its own.
with pytest.MonkeyPatch.context() as environment:
    environment.setenv(THREADS_VARIABLE, "16")
    jax.devices("cpu")


@pytest.fixture(autouse=True, scope="module")
def forms_for_a_gpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jax, "default_backend", lambda: "gpu")
        yield
