"""From bytes to named columns of cells, a module per file format."""
