"""The `ricecount` command: one file a command. Each imports its work late, so that the others start fast."""
