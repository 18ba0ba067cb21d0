"""Live cameras: capture, adaptation, alerts and retention."""
