"""The tables of docs/measurements.md. `python -m benchmarks --help` lists them."""
