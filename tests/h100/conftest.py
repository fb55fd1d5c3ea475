"""These tests compile for an H100 and run nothing on it. They have an environment of their own,
with requirements.txt, since JAX's CUDA plugin would change what every other test sees."""

import jax
import pytest


@pytest.fixture(autouse=True, scope="module")
def forms_for_a_gpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jax, "default_backend", lambda: "gpu")
        yield
