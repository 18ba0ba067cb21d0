"""Units of work, and running them here, over a pool or over Ray."""
