"""From a frame to the bytes of a file, a module per format."""
