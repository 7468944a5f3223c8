"""Slow work off the server process: warm workers, progress, cancel and the result cache."""
