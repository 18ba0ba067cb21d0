"""The default detector: a memory of what each place has seen, and evidence that builds up."""
