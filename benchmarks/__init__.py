"""Side-by-side measurements. docs/performance.md gives the commands and the results."""
