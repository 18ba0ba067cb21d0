"""Motion and foreground for each place in the picture. Nothing here is learned."""
