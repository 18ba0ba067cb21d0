"""learn, from end to end."""
