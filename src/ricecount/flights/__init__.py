"""Plots in a flight's own photos: the canopy, which photos see each plot best, and their counts. It needs geo."""
