"""The Explore page: one detector on one table."""
