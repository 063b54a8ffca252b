"""The networks that can be trained. `contract.py` says what they have in common."""

from ricecount.offline import CACHE, stay_offline

stay_offline()
CACHE.mkdir(parents=True, exist_ok=True)  # or Ultralytics keeps its settings somewhere else
