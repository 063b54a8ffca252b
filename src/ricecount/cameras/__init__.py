"""Where each photo of a flight was taken from, and through which lens. It needs the geo extra."""
