"""Rewrite the generated parts of docs/detectors.md from the detectors' declarations."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from outlier_app import detectors
from outlier_app.detectors import Detector, Info, Paper, Parameter

PAGE = Path(__file__).parents[1] / "docs" / "detectors.md"
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

Listed = Sequence[type[Detector]]


def regenerated(page: str) -> str:
    listed = [detectors.get(key) for key in filter(detectors.built_in, detectors.keys())]
    parts = {"overview": overview, "parameters": parameters, "sizes": sizes, "papers": papers}
    texts = {name: part(listed) for name, part in parts.items()} | {"pyod": pyod()}
    return GENERATED.sub(lambda found: f"{found[1]}{texts[found[2]]}\n{found[3]}", page)


def pyod() -> str:
    rows = (
        (code(each.info.key), each.summary(), code(*each.parameters()), sample_size(each.info))
        for each in map(detectors.get, detectors.pyod_keys())
    )
    return table(("Key", "Idea", "Parameters", "Fits on a sample above (rows)"), rows)


def sample_size(info: Info) -> str:
    return f"{info.exact_rows:,}" if info.exact_rows else ""


def overview(listed: Listed) -> str:
    rows = (
        (code(each.info.key), each.info.name, each.summary(), score_range(each.info))
        for each in listed
    )
    return table(("Key", "Name", "Idea", "Scores"), rows)


def parameters(listed: Listed) -> str:
    users: dict[Parameter, list[str]] = defaultdict(list)
    for each in listed:
        for parameter in each.parameters().values():
            users[parameter].append(each.info.key)
    rows = (
        (code(*keys), code(each.name), code(each.default), each.allowed, each.param.help)
        for each, keys in users.items()
    )
    return table(("Detectors", "Parameter", "Default", "Valid values", "Meaning"), rows)


def sizes(listed: Listed) -> str:
    keys: dict[tuple[float, float], list[str]] = defaultdict(list)
    for info in (each.info for each in listed):
        exact = info.exact_rows or math.inf
        keys[exact, info.sample_rows or exact].append(info.key)
    rows = (
        (code(*names), *(("any size", "") if exact == math.inf else (f"{exact:,}", f"{sample:,}")))
        for (exact, sample), names in sorted(keys.items())
    )
    keepers = code(*(each.info.key for each in listed if each.info.keeps_rows))
    return (
        table(("Detectors", "Exact up to (rows)", "Sample above that"), rows)
        + f"\n\nA saved model of these holds values of training rows: {keepers}."
    )


def papers(listed: Listed) -> str:
    keys: dict[Paper, list[str]] = defaultdict(list)
    for each in listed:
        if each.info.paper:
            keys[each.info.paper].append(each.info.key)
    lines = []
    for paper, names in keys.items():
        title = f"[{paper.title}](<https://doi.org/{paper.doi}>)" if paper.doi else paper.title
        lines.append(f"- {code(*names)}: {paper.citation}. *{title}*")
    return "\n".join(lines)


def score_range(info: Info) -> str:
    low, high = info.score_range
    if low == -math.inf:
        return "any"
    return f"from {low:g}" if high == math.inf else f"{low:g} to {high:g}"


def code(*words: object) -> str:
    return ", ".join(f"`{word}`" for word in words)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


if __name__ == "__main__":
    PAGE.write_text(regenerated(PAGE.read_text("utf-8")), "utf-8")
