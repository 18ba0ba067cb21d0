"""The loop: frames in, scores and events out. No I/O."""
