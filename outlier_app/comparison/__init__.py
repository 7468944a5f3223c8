"""Several detectors on one table: agreement, evaluation, sweeps and lessons."""
