"""From counts of pictures to a trial's plots: outlines, field books, and many machines."""
