import os
from pathlib import Path

from plyzero.engine.runtime import configure_jax

# Kept between runs, and shared with the processes that tests start, to save compile time.
os.environ.setdefault("PLYZERO_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "plyzero"))
os.environ.setdefault("JAX_PLATFORMS", "cpu")
configure_jax()
