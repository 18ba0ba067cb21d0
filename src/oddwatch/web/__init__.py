"""The HTTP API, and the review page over it."""
