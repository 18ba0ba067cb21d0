"""What was learned about one camera, as data, and the file that holds it."""
