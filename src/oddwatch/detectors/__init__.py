"""Detectors: the contract, the registry, and each built-in one."""
