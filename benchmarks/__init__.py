"""Timings and simulation studies, run from the project's root as `python -m benchmarks.<name>`."""
