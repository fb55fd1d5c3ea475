"""Commands that parse, call and print. They import JAX only once they run."""
