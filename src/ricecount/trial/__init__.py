"""A trial's results folder: counting into it, resuming, and rewriting what is derived from its records."""
