"""What pyproject.toml declares for users."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]

_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
_EXTRAS = _PROJECT["optional-dependencies"]


def requirements(**platform):
    """With the extras for users. `platform` sets markers, such as `sys_platform`."""
    extras = [each for name in ("umap", "dask", "embed", "sql") for each in _EXTRAS[name]]
    every = map(Requirement, [*_PROJECT["dependencies"], *extras])
    return [each for each in every if not each.marker or each.marker.evaluate(platform)]
