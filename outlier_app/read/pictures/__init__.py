"""Pictures in a folder, in a zip, or at the paths that a table lists."""
