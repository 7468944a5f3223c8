"""Tables to files, a module for each format."""
