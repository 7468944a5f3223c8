"""The weekly routine: a table against its review. `routine` is the way in."""
