"""The language of users' rules, such as `distance > 0`. A rule is parsed, and never run as code."""

import ast
import re
import warnings

from .errors import InputError

LONGEST_RULE = 500
_NODES = (
    *(ast.Compare, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Name, ast.Constant, ast.List, ast.Tuple),
    *(ast.And, ast.Or, ast.Not, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub, ast.Load, ast.Call),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
)
_SIGNS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "×": "*", "−": "-"}
_TOKEN = re.compile(
    r"""`([^`]+)`|"[^"]*"|'[^']*'|[\d.][\w.]*|([^\W\d][\w.]*)|<>|[<>=!]=|[=≠≤≥×−]"""
)


def parse_rule(text: str) -> ast.expr:
    """The rule's tree, in which each `Name` holds a column's name."""
    names: dict[str, str] = {}

    def token(found: re.Match[str]) -> str:
        word = (found[2] or "").lower()
        if word in ("and", "or", "not", "in") or (word == "abs" and text[found.end() :][:1] == "("):
            return word
        if name := found[1] or found[2]:  # set aside, as it may be one of Python's own words
            names[key := f"c{len(names)}"] = name
            return f" {key} "
        return _SIGNS.get(found[0], found[0])

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_TOKEN.sub(token, text[:LONGEST_RULE]).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree is None or len(text) > LONGEST_RULE or not _is_condition(tree) or not names:
        raise _refusal(text)
    for node in ast.walk(tree):
        if not isinstance(node, _NODES) or (isinstance(node, ast.Call) and not _is_abs(node)):
            raise _refusal(text)
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, "")
    return tree


def columns_in(tree: ast.expr) -> list[str]:
    """From left to right."""
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id)
    return list(dict.fromkeys(node.id for node in sorted(names, key=lambda node: node.col_offset)))


def _is_condition(node: ast.expr) -> bool:
    match node:
        case ast.BoolOp(values=parts):
            return all(map(_is_condition, parts))
        case ast.UnaryOp(op=ast.Not(), operand=part):
            return _is_condition(part)
    return isinstance(node, ast.Compare)


def _is_abs(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Name) and call.func.id == "abs" and len(call.args) == 1


def _refusal(text: str) -> InputError:
    return InputError(
        f"Cannot read the rule {text[:80]!r}. Write a comparison such as distance > 0, with "
        "+ - * /, abs(), in, and, or, not, and `backticks` round a name with spaces."
    )
