"""Running work here, in a pool or on Ray. It knows nothing of video."""
