"""Whatever the user calls data, as a table."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from .names import unique_names
from .reading import read_file
from .table import Kind, ReadOptions, Table


def load_table(
    source: object, options: ReadOptions | None = None, kinds: Mapping[str, Kind] | None = None
) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        frame = source.set_axis(unique_names(source.columns), axis=1).reset_index(drop=True)
        return Table(frame, original=source)
    if isinstance(source, str | Path):
        if source != "-" and not Path(source).exists():
            from .datasets import DATASETS, load_dataset

            if source in DATASETS:
                return load_dataset(str(source))
        return read_file(source, options, kinds=kinds)
    values = np.asarray(source, dtype=float)
    values = values.reshape(len(values), -1)
    names = [f"x{i + 1}" for i in range(values.shape[1])]
    return Table(pd.DataFrame(values, columns=names), roles=dict.fromkeys(names, "number"))
