"""Copied to columns/: colours such as #7f7f7f, scored by their first channel."""

from outlier_app.columns.quantity import Quantity


class Colour(Quantity):
    key = "colour"

    @classmethod
    def recognise(cls, series, conventions):
        return "colours" if series.astype("str").str.fullmatch("#[0-9a-f]{6}").all() else ""

    @classmethod
    def parse(cls, series, conventions):
        return series.map(lambda cell: int(cell[1:3], 16)).to_numpy(float)

    def format(self, value):
        return f"red {value:.0f}"
