"""Understand outlier detectors, and find what is odd in your own data."""
