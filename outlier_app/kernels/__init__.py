"""Compiled inner loops shared by the detectors."""
