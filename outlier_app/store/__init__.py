"""Every stored format, with its schema and migrations."""
