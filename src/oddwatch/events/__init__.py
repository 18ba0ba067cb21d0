"""From samples to events. Pure functions."""
