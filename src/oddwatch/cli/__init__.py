"""The command line: arguments and terminal output, and nothing else."""
