"""Telling people: a stored outbox, and the channels that empty it."""
