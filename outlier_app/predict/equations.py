"""Sums and products that nearly every row obeys, such as total = price x units.

A sum is a linear dependence between columns, and a product one between their logarithms. Both are
sought in small samples, some of which hold no wrong cell, and are then tried on all rows.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from outlier_app.arrays import Bools, Floats
from outlier_app.phrases import number

from .exceptions import are_a_kind_of_row

MOST_ROWS, MOST_COLUMNS = 2_000, 40
MOST_TERMS = 16
SAMPLES = 12
SPARE_ROWS = 12  # in a sample, beyond one for each column
DEPENDENT = 0.02  # the share of a column's spread that the earlier ones may leave unexplained
OBEYED = 0.9
FEWEST_ROWS = 15


@dataclass(frozen=True)
class Term:
    """offset + slope x, added with the sign or raised to the power `weight`."""

    stored = ("column", "offset", "slope", "weight")

    column: Annotated[int, "index<column"]
    offset: float = 0.0
    slope: float = 1.0
    weight: int = 1


@dataclass(frozen=True)
class Equation:
    """The result is `constant` plus the terms, or `constant` times them."""

    stored = ("result", "terms", "is_product", "constant", "steps")

    result: Annotated[int, "index<column"]
    terms: tuple[Term, ...]
    is_product: bool
    constant: float
    steps: tuple[float, ...] = ()  # of rounding: in the result, then in each term's column

    @property
    def columns(self) -> list[int]:
        return [self.result, *(term.column for term in self.terms)]

    def solve(self, values: Floats, column: int) -> tuple[Floats, Floats]:
        """What the other cells make of this column, and how far rounding alone can move that."""
        with np.errstate(all="ignore"):
            bases = [term.offset + term.slope * values[:, term.column] for term in self.terms]
            slopes: list[Any]
            if self.is_product:
                parts = [base**term.weight for base, term in zip(bases, self.terms, strict=True)]
                others = [
                    self.constant * math.prod(parts[:at] + parts[at + 1 :])
                    for at in range(len(parts))
                ]
                total = others[0] * parts[0]
                slopes = [
                    other * term.weight * term.slope * base ** (term.weight - 1)
                    for other, term, base in zip(others, self.terms, bases, strict=True)
                ]
            else:
                slopes = [term.weight for term in self.terms]
                parts = [slope * base for slope, base in zip(slopes, bases, strict=True)]
                total = np.asarray(self.constant + sum(parts))
            moves = (abs(x) * step for x, step in zip(slopes, self.steps[1:], strict=True))
            slack = (self.steps[0] + sum(moves)) / 2 + 1e-9 * np.abs(total)
            if column != self.result:
                at, result = self.columns.index(column) - 1, values[:, self.result]
                term = self.terms[at]
                if self.is_product:
                    base = (result / others[at]) ** (1 / term.weight)
                    slope = others[at] * term.weight * term.slope * base ** (term.weight - 1)
                else:
                    base = (
                        result - self.constant - sum(parts[:at] + parts[at + 1 :])
                    ) * term.weight
                    slope = slopes[at]
                total, slack = (base - term.offset) / term.slope, slack / np.abs(slope)
        solved = np.isfinite(total) & np.isfinite(slack)
        return np.where(solved, total, np.nan), np.where(solved, slack, np.nan)

    def holds(self, values: Floats) -> tuple[Bools, Bools]:
        """The rows that obey it, and those that can be tried."""
        expected, slack = self.solve(values, self.result)
        misses = np.abs(values[:, self.result] - expected)
        return misses <= 1.05 * slack, ~np.isnan(misses)

    def text(self, names: Sequence[str]) -> str:
        neutral = self.constant == self.is_product and self.terms[0].weight > 0
        words = [] if neutral else [number(self.constant)]
        for term in self.terms:
            name = names[term.column] + (" / 100" if abs(term.slope) < 1 else "")
            name = f"(1 {'+' if term.slope > 0 else '−'} {name})" if term.offset else name
            sign = ("×/" if self.is_product else "+−")[term.weight < 0]
            words += [sign] * bool(words) + [name + "²" * (abs(term.weight) == 2)]
        return f"{names[self.result]} = {' '.join(words)}"


def find_equations(values: Floats, steps: dict[int, float]) -> list[Equation]:
    """`steps` gives the precision of each column of numbers."""
    values = values[:: -(-len(values) // MOST_ROWS)]
    filled = [at for at in steps if np.isnan(values[:, at]).mean() < 0.3][:MOST_COLUMNS]
    found: list[Equation] = []
    for is_product in (False, True):
        terms = [Term(at) for at in filled]
        if is_product:
            terms = _factors(values, filled)
        proposals = dict.fromkeys(_proposals(values, terms, is_product))
        for proposal in sorted(proposals, key=lambda each: len(each.terms)):
            fresh = all(each.result != proposal.result for each in found)
            fresh &= all(set(each.columns) - set(proposal.columns) for each in found)
            if fresh and (equation := _confirmed(proposal, values, steps)):
                found.append(equation)
    return found


def _factors(values: Floats, columns: list[int]) -> list[Term]:
    """Positive columns; and for those that look like rates, one plus and one minus the rate."""
    rates = []
    for at in columns:
        low, high = np.nanquantile(values[:, at], [0.03, 0.97])
        if 0 <= low < high <= 60 and len(np.unique(values[:200, at])) <= 60:
            rates += [Term(at, 1.0, sign * (1 if high < 1 else 0.01)) for sign in (-1, 1)]
    return [Term(at) for at in columns if np.mean(values[:, at] <= 0) < 0.2] + rates[:8]


def _proposals(values: Floats, terms: list[Term], is_product: bool) -> Iterator[Equation]:
    with np.errstate(all="ignore"):
        table = np.array([term.offset + term.slope * values[:, term.column] for term in terms]).T
        table = np.log(table) if is_product else table
    if len(terms) < 2 or len(table := table[(np.abs(table) < 1e100).all(axis=1)]) < FEWEST_ROWS:
        return
    generator = np.random.default_rng(0)
    for _ in range(SAMPLES):
        sample = table[generator.permutation(len(table))[: len(terms) + SPARE_ROWS]]
        for weights in _dependences(
            sample - sample.mean(axis=0), sum(not each.offset for each in terms)
        ):
            used = np.flatnonzero(weights)
            if len({terms[at].column for at in used}) < len(used):
                continue
            # The result stands alone on its side; failing that, it is the last column.
            plain = [at for at in used[::-1] if abs(weights[at]) == 1 and not terms[at].offset]
            alone = [at for at in plain if (np.sign(weights) == np.sign(weights[at])).sum() == 1]
            if not plain:
                continue
            result = (alone or plain)[0]
            weights = weights * -weights[result]
            others = [replace(terms[at], weight=int(weights[at])) for at in used if at != result]
            others.sort(key=lambda term: term.weight < 0)
            if is_product or all(abs(term.weight) == 1 for term in others):
                yield Equation(terms[result].column, tuple(others), is_product, 0.0)


def _dependences(sample: Floats, plain: int) -> Iterator[Floats]:
    """Whole-number weights under which the columns add up to about zero."""
    sizes = np.linalg.norm(sample, axis=0)
    varying = np.flatnonzero(sizes > 0)
    unit = sample / np.where(sizes > 0, sizes, 1)
    # Plain columns are tried against the earlier ones and all rates.
    basis = [at for at in varying if at >= plain]
    tried = varying[varying < plain]
    # Most samples have no dependence, which one decomposition shows.
    if (np.abs(np.diag(np.linalg.qr(unit[:, [*basis, *tried]], "r"))) >= DEPENDENT).all():
        return
    for at in tried:
        if basis and len(basis) < len(sample) - 4:
            slopes = np.linalg.lstsq(unit[:, basis], unit[:, at], rcond=1e-9)[0]
            if np.linalg.norm(unit[:, basis] @ slopes - unit[:, at]) < DEPENDENT:
                weights = np.zeros(len(sizes))
                weights[basis] = np.round(slopes * sizes[at] / sizes[basis]) * (
                    np.abs(slopes) > 1e-4
                )
                weights[at] = -1
                exact = np.linalg.norm(sample @ weights) < DEPENDENT * sizes[at]
                if exact and np.count_nonzero(weights) <= MOST_TERMS and np.abs(weights).max() <= 2:
                    yield weights
                    continue
        basis.append(at)


def _confirmed(equation: Equation, values: Floats, steps: dict[int, float]) -> Equation | None:
    """With its constant and its rounding, if the rows obey it."""
    if not equation.is_product:
        equation = _with_rare_terms(equation, values, steps)
    trial = replace(
        equation, constant=float(equation.is_product), steps=(0,) * len(equation.columns)
    )
    with np.errstate(all="ignore"):
        bare, result = trial.solve(values, equation.result)[0], values[:, equation.result]
        offsets = result / bare if equation.is_product else result - bare
    if np.isfinite(offsets).sum() < FEWEST_ROWS:
        return None
    middle = float(np.median(offsets[np.isfinite(offsets)]))
    constants = [float(equation.is_product), *(float(f"{middle:.{n}g}") for n in (1, 2, 3, 4, 6))]
    # The terms may be exact, or rounded after the result was worked out.
    exact = (steps[equation.result], *(0.0 for _ in equation.terms))
    rounded = (exact[0], *(steps[at] % 1 for at in equation.columns[1:]))
    best, most = None, 0
    for rounding in (exact, rounded):
        for constant in dict.fromkeys(constants):
            candidate = replace(equation, constant=constant, steps=rounding)
            obeying, tried = candidate.holds(values)
            if obeying.sum() > max(most + 0.002 * len(values), OBEYED * tried.sum()):
                best, most = candidate, int(obeying.sum())
    if best is None or not _is_informative(best, values):
        return None
    obeying, tried = best.holds(values)
    others = np.delete(values, best.columns, axis=1).T
    return None if are_a_kind_of_row(tried & ~obeying, others) else best


def _with_rare_terms(equation: Equation, values: Floats, steps: dict[int, float]) -> Equation:
    """A column that is mostly zero may have been so in the whole sample."""
    for column in steps.keys() - set(equation.columns):
        rows = values[np.nan_to_num(values[:, column]) != 0]
        if 2 <= len(rows) < len(values) / 2:
            for weight in (1, -1):
                terms = (*equation.terms, Term(column, weight=weight))
                longer = replace(equation, terms=terms, steps=(steps[column], *[0] * len(terms)))
                if longer.holds(rows)[0].mean() > 0.5:
                    equation = longer
    return equation


def _is_informative(equation: Equation, values: Floats) -> bool:
    """It must not hold through mere zeros or coarse rounding, and so fail when rows are mixed."""
    mixed = values.copy()
    mixed[:, equation.result] = np.random.default_rng(0).permutation(values[:, equation.result])
    by_chance, tried = equation.holds(mixed)
    failing = 1 - equation.holds(values)[0].sum() / max(equation.holds(values)[1].sum(), 1)
    return 1 - by_chance.sum() / max(tried.sum(), 1) > max(0.4, 8 * failing)
