"""From labelled photos to training tiles."""
