"""Measuring detectors on labelled footage."""
