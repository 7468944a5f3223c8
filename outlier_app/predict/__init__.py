"""Predicts each cell from the rest of its row, and names the cell that spoils a row."""
