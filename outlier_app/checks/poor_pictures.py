"""Pictures that are blank, dark, blurred or of an odd size, where the others are not."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.embed.usual_range import UsualRange, strengths_of
from outlier_app.findings import Evidence
from outlier_app.phrases import listing
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check

FLAT = 2.5 / 255  # a picture with less contrast is blank in any company
FAINT = 12 / 255  # and one with less than this, among pictures that have far more
# For each fault, the least factor by which a picture must differ from the median one.
FACTORS = {"dark": 2.5, "soft": 1.5, "blurred": 1.5, "small": 3.0, "large": 3.0, "narrow": 2.0}
COMMON_SIZE = 0.1  # the share of the pictures that makes a size one of the folder's own
STANDARD = 0.9  # the share that those sizes must cover for any other to be odd
FEWEST_PICTURES = 10  # to show a standard size
STRENGTHS = {"blank": 3.0, "dark": 2.0, "blurred": 1.5, "odd size": 1.1}


@dataclass(frozen=True, eq=False)
class Standard:
    """What is usual in one column."""

    stored = ("contrast", "ranges", "sizes", "median_size")

    contrast: float
    ranges: dict[str, UsualRange]  # of `_logarithms`
    sizes: list[list[int]]  # if nearly all pictures have one of them, upright or on its side
    median_size: list[int]

    @classmethod
    def fit(cls, measures: np.ndarray) -> Self:
        ranges = {
            name: UsualRange.fit(values, np.log(FACTORS[name]), np.log(FACTORS[name]))
            for name, values in _logarithms(measures).items()
        }
        _, first, counts = np.unique(
            _sides(measures), axis=0, return_index=True, return_counts=True
        )
        common = counts >= max(COMMON_SIZE * len(measures), 3)
        if len(measures) < FEWEST_PICTURES or counts[common].sum() < STANDARD * len(measures):
            common[:] = False
        sizes = np.column_stack([measures["width"], measures["height"]])
        median = sizes[np.argsort(sizes.prod(axis=1))[len(sizes) // 2]].tolist()
        contrast = float(np.median(measures["contrast"]))
        return cls(contrast, ranges, sizes[first[common]].tolist(), median)

    def excesses(self, measures: np.ndarray) -> dict[str, Floats]:
        """By kind of finding, of which the first explains the later ones. 1 or more is a fault."""
        found = {name: self.ranges[name].excess(own) for name, own in _logarithms(measures).items()}
        is_blank = measures["contrast"] < np.clip(self.contrast / 16, FLAT, FAINT)
        size = np.max([found["small"], found["large"], found["narrow"]], axis=0)
        if self.sizes:
            matches = _sides(measures)[:, None] == np.sort(self.sizes, axis=1)
            size = np.where(matches.all(axis=2).any(axis=1), 0, size.clip(1))
        light = {"blank": 1.0 * is_blank, "dark": found["dark"]}
        return light | {"odd size": size, "blurred": np.maximum(found["soft"], found["blurred"])}


@dataclass(frozen=True, eq=False)
class PoorPictures(Check):
    key = "poor_pictures"
    stored = ("standards",)
    finds = "a blank, dark, blurred or oddly sized picture"
    hides_cells = True  # such a picture is also unlike the others, and like its own kind

    standards: dict[str, Standard]

    @classmethod
    def applies_to(cls, rows: Prepared) -> bool:
        return bool(rows.pictures)

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        return cls({n: Standard.fit(own.measures[own.known]) for n, own in rows.pictures.items()})

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name, standard in self.standards.items():
            pictures = rows.pictures[name]
            unexplained: Bools = pictures.known.copy()
            for kind, excess in standard.excesses(pictures.measures).items():
                found = np.flatnonzero(unexplained & (excess >= 1))
                unexplained[found] = False
                # It must not rank lower than it would have for its oddness alone.
                oddness = strengths_of(rows.values[name][found])
                strengths = np.maximum(STRENGTHS[kind] * strengths_of(excess[found]), oddness)
                yield Evidence(kind, name, found, strengths)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        own, standard = rows.pictures[cell.column].measures[cell.row], self.standards[cell.column]
        if cell.kind == "blank":
            return f"{cell.written} is blank: it is all one colour, or nearly"
        if cell.kind == "odd size":
            others = f"a typical picture has {_size(standard.median_size)}"
            if standard.sizes:
                sizes = listing(list(map(_size, standard.sizes)), joiner="or")
                others = f"nearly all others have {sizes}"
            return f"{cell.written} has {_size([own['width'], own['height']])} pixels; {others}"
        factors = {n: np.exp(at - standard.ranges[n].median) for n, at in _logarithms(own).items()}
        if cell.kind == "dark":
            share = 1 / factors["dark"]
            return f"{cell.written} is dark: it has {share:.0%} of a typical picture's brightness"
        wider = max(factors["soft"], factors["blurred"])
        return f"{cell.written} is blurred: its edges are {wider:.1f} times as wide as is typical"


def _logarithms(measures: np.ndarray) -> dict[str, Floats]:
    """Each rises with its fault."""
    width, height, brightness, sharpness = (
        np.log(np.maximum(measures[name], 1e-5), dtype=np.float64)
        for name in ("width", "height", "brightness", "sharpness")
    )
    side = (width + height) / 2
    shape = {"small": -side, "large": side, "narrow": np.abs(width - height)}
    return {"dark": -brightness, "soft": -sharpness[..., 0], "blurred": -sharpness[..., 1], **shape}


def _sides(measures: np.ndarray) -> Ints:
    return np.sort(np.column_stack([measures["width"], measures["height"]]), axis=1)


def _size(size: list[int]) -> str:
    return f"{size[0]:,} × {size[1]:,}"
