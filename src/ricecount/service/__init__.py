"""The BentoML service."""

from ricecount.offline import stay_offline

stay_offline()
