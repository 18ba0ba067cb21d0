"""A drawn, seeded camera scene with planted anomalies, for the demo, tests and benchmarks."""
