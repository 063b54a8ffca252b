"""Fit a network, export it as a bundle, and keep the record in MLflow."""
