"""From samples to events, and from pictures to camera health."""
