"""From labelled photos to training tiles."""

from ricecount.offline import stay_offline

stay_offline()
