"""Brings the content of a model in an earlier format up to date, one format at a time."""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]


def _from_format_1(model: Content) -> Content:
    """It had a detector in place of checks, and listed the columns' encoders without names."""
    detector, preparation = model["detector"], model["preparation"]
    if detector["key"] == "auto" and "references_" in detector["state"]:  # these were constants
        detector["state"] |= {"neighbours_": 10, "neighbour_weight_": 0.5}
    scored = [c for c in preparation["columns"] if c["role"] in ("number", "category", "date")]
    columns = list(zip(scored, preparation["encoders"], preparation["kinds"], strict=True))
    preparation["kinds"] = {
        c["name"]: {"key": c["role"], "binary": False, **fitted} for c, fitted, _ in columns
    }
    preparation["cell_types"] = {c["name"]: cell_type for c, _, cell_type in columns}
    preparation["conventions"]["missing_in"], preparation["for_checks"] = {}, False
    preparation["within"] = None
    preparation["shape"] = dict.fromkeys(("time", "group"))
    preparation["shape"] |= {"step": 0.0, "regular": False, "dated": True, "measures": []}
    settings = {**model["settings"], "detector": detector["key"]}
    return model | {
        "settings": {name: [str(value)] for name, value in settings.items()}
        | {"set": [f"{name}={value}" for name, value in detector["params"].items()]},
        "checks": [{"key": "whole_row", "detector": detector}, {"key": "out_of_range"}],
        "training": model["training"] | {"flagged_for": {}},
        "percentages": {},
    }


# The first entry reads format 1, the next format 2, and so on.
MIGRATIONS: tuple[Callable[[Content], Content], ...] = (_from_format_1,)
