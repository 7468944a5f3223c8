"""Pure functions from results to plotly figures, for the pages, reports and notebooks.

A figure is a plain dict that holds numpy arrays: plotly's own classes would spend longer checking
one than a small detector takes to fit.
"""
