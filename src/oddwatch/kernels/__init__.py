"""Loops that Numba compiles to machine code. It knows nothing of video."""
