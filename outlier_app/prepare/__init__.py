"""From a table to the values and the matrix that checks work on."""
