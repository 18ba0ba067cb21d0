"""scan, from end to end."""
