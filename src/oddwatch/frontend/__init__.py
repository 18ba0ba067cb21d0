"""The one front end: embedded in report.html, or served."""
