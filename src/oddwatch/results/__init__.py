"""A results folder: the store, its queries, and what is exported from it."""
