"""The stages of `dvc.yaml`, one module each."""

from ricecount.offline import stay_offline

stay_offline()
