"""From findings to one score for each row, the cut, and re-ranking by marks."""
