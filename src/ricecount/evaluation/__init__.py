"""The measures, and the thresholds that they choose."""
