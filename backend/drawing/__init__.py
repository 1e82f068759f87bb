"""Synthetic aircraft and decoys, for training and for the demo."""
