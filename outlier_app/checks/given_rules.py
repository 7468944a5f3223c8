"""The rules that the user gives. A row with a gap in a rule's columns is not judged by it."""

import ast
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools
from outlier_app.columns.cells import (
    PLAIN,
    as_categories,
    as_numbers,
    category_key,
    kind_of,
    spelling,
)
from outlier_app.errors import InputError
from outlier_app.findings import Evidence
from outlier_app.phrases import DAY, quoted
from outlier_app.prepare.preparation import Prepared
from outlier_app.prepare.roles import check_names
from outlier_app.rules import columns_in, parse_rule
from outlier_app.settings import Settings

from .check import Cell, Check

STRENGTH = 5.0
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
}


@dataclass(frozen=True, eq=False)
class GivenRules(Check):
    key = "given_rules"
    stored = ("rules",)
    finds = "breaking a given rule"
    with_any_detector = True
    stage = 0

    rules: tuple[str, ...]

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        return cls(settings.rules)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for text in self.rules:
            first, *others = names = columns_in(tree := parse_rule(text))
            check_names(names, rows.table.frame.columns, f"for the rule {text!r}")
            try:
                with np.errstate(all="ignore"):
                    holds = _Evaluator(rows).condition(tree)
            except (TypeError, OverflowError):
                raise InputError(f"The rule {text!r} mixes text with numbers.") from None
            found = np.flatnonzero(np.broadcast_to(holds, len(rows.matrix)) == 0)
            strengths = np.full(len(found), STRENGTH)
            yield Evidence(
                f"breaks {text}", first, found, strengths, None, tuple(others), text, rule=text
            )

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        context = f", with {cell.context}" * bool(cell.beside)
        return f"{cell.stated}{context}, which breaks the rule {cell.detail}"


@dataclass(frozen=True)
class _Evaluator:
    """A condition is 1 where it holds, 0 where it fails, and a half where a gap leaves it open."""

    rows: Prepared

    def condition(self, node: ast.expr) -> Any:
        match node:
            case ast.BoolOp(op=op, values=parts):
                return reduce(
                    np.minimum if isinstance(op, ast.And) else np.maximum,
                    map(self.condition, parts),
                )
            case ast.UnaryOp(operand=part):
                return 1 - self.condition(part)
        assert isinstance(node, ast.Compare)
        sides = [node.left, *node.comparators]
        return reduce(np.minimum, map(self._compared, sides, node.ops, sides[1:]))

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Any:
        if isinstance(op, ast.In | ast.NotIn):
            options = right.elts if isinstance(right, ast.List | ast.Tuple) else [right]
            among = reduce(
                np.maximum, (self._compared(left, ast.Eq(), each) for each in options), 0
            )
            return among if isinstance(op, ast.In) else 1 - among
        first, second = self._value(left, right), self._value(right, left)
        if np.asarray(first).dtype == object or np.asarray(second).dtype == object:
            if not isinstance(op, ast.Eq | ast.NotEq):
                raise TypeError
            equal: Bools = first == second
        else:  # 0.1 + 0.2 is 0.3
            equal = np.isclose(first, second, rtol=1e-12, atol=0)
        match op:
            case ast.Eq() | ast.NotEq():
                holds = equal == isinstance(op, ast.Eq)
            case ast.Lt() | ast.Gt():
                holds = ~equal & ((first < second) == isinstance(op, ast.Lt))
            case _:
                holds = equal | ((first < second) == isinstance(op, ast.LtE))
        return np.where(pd.isna(first) | pd.isna(second), 0.5, holds)

    def _value(self, node: ast.expr, beside: ast.expr | None = None) -> Any:
        """Dates count in days. A constant is read as a cell of the column `beside` it would be."""
        match node:
            case ast.Name(id=name):
                return self._read(name, self.rows.cells(name))
            case ast.Constant(value=value) if isinstance(beside, ast.Name):
                cell = pd.Series(
                    [value if isinstance(value, str) else spelling(value)], dtype="str"
                )
                if not isinstance(value, str) and self._read(beside.id, cell[:0]).dtype != object:
                    return float(value)  # type: ignore[arg-type]
                if pd.isna(read := self._read(beside.id, cell))[0]:
                    raise InputError(f"In a rule, {quoted(str(value))} is no value of {beside.id}.")
                return read
            case ast.Constant(value=int() | float() as value):
                return float(value)
            case ast.BinOp(left=left, op=op, right=right):
                return _ARITHMETIC[type(op)](self._number(left), self._number(right))
            case ast.UnaryOp(op=ast.USub(), operand=part):
                return -self._number(part)
            case ast.Call(args=[part]):
                return abs(self._number(part))
        raise TypeError

    def _number(self, node: ast.expr) -> Any:
        if np.asarray(value := self._value(node)).dtype == object:
            raise TypeError
        return value

    def _read(self, name: str, cells: pd.Series) -> np.ndarray:
        preparation, own = self.rows.preparation, kind_of(self.rows.table.frame[name])
        kind, conventions = preparation.kinds.get(name), preparation.conventions.of(name)
        if kind and not kind.discrete and not kind.embedded:
            return kind.read(cells, conventions) / (1 if kind.numeric else DAY)
        if own != "text":
            return as_numbers(
                PLAIN.parse(cells, own) if kind_of(cells) == "text" else cells, conventions
            )
        codes, names = as_categories(cells, conventions)
        return np.array([*map(category_key, names), None], object)[codes]
