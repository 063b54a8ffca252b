"""The one counter: scale, cover with windows, detect, merge, and divide by the area."""
