"""A drawn, seeded street with planted anomalies, for the demo, tests and benchmarks."""
