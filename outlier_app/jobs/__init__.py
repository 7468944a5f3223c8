"""Slow work outside the server process: workers, progress, cancel and the result cache."""
