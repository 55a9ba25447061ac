"""The parts of speed.py. Each has a `run(bench)` that prints Markdown."""
