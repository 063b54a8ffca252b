"""From a few counts made by hand to corrected counts with intervals."""
