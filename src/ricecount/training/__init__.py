"""Fit a network, export it as a bundle, and keep the record in MLflow."""

from ricecount.offline import stay_offline

stay_offline()
