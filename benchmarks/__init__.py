"""Affetto beside its peers. `python -m benchmarks` writes results.json."""
