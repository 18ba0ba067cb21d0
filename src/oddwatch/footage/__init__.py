"""From the paths that a user names to cameras, each with its recordings in order."""
