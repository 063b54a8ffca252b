"""The one counting engine: scale, cover with windows, detect, merge."""
