"""What a sheet shows beyond the values that calamine reads, with a module for each format."""
