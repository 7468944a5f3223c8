"""From a table and settings to a `Result`, and what is derived from results."""
