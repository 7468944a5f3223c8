"""Files and frames to a `Table`."""
