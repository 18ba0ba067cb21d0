"""Naming tracks with a pretrained object detector, which is an extra."""
