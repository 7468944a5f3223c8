"""Files and datasets to tables, and tables to the matrix that detectors see."""
