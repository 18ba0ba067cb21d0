"""The jobs that the command and the Python API both run."""
