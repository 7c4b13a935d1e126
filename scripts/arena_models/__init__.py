"""Synthetic TFLite models with random weights, which TFLite Micro can run."""
