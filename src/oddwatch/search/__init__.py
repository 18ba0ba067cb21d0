"""Answering questions from stored tracks, without the footage."""
