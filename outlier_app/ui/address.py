"""A page's settings, as its address holds them."""

from collections.abc import Collection, Iterable
from typing import Any
from urllib.parse import parse_qsl, urlencode

from outlier_app import detectors
from outlier_app.datasets.catalogue import DATASETS
from outlier_app.errors import InputError
from outlier_app.options import Option
from outlier_app.settings import ReadOptions, Settings

SHARED = {each.key: each for each in Settings.options().values() if not each.param.per_detector}
NEW_FILE_PREFIX = "new_"  # of the reading options for the file that a model is applied to
MODEL_SIGN = "@"  # `dataset=FILE@MODEL` is a file as a saved model scores it
KEY = "key"  # the columns by which the review knows a row
# For assets/address.js. `columns` are the settings that name a table's own columns or values;
# `display` are the names that only change how a result is shown.
NAMES = {
    "display": [
        "tab",
        "view",
        "x",
        "y",
        "z",
        "colour",
        "ranking",
        "series",
        "measure",
        "page",
        "show",
    ],
    "shared": list(SHARED),
    "reading": [each.key for each in ReadOptions.options().values()],
    "columns": [
        key
        for key, each in SHARED.items()
        if "COLUMN" in each.metavar
        or (each.shape and each.param.step == "columns")
        or each.name == "rules"
    ]
    + [KEY],
}


class Address:
    """A query string. A list is a key given several times."""

    def __init__(self, query: str = "") -> None:
        self._pairs = parse_qsl(query, keep_blank_values=True)

    def __str__(self) -> str:
        return urlencode(self._pairs)

    def __contains__(self, name: str) -> bool:
        return any(key == name for key, _ in self._pairs)

    @property
    def source(self) -> str:
        """The key of the dataset or file; empty for the default."""
        return self.get("dataset").partition(MODEL_SIGN)[0]

    @property
    def model(self) -> str:
        """The key of the saved model that scores it, if any."""
        return self.get("dataset").partition(MODEL_SIGN)[2]

    def get(self, name: str, default: str = "") -> str:
        return next(reversed(self.all(name)), default)

    def all(self, name: str) -> list[str]:
        return [value for key, value in self._pairs if key == name and value]

    def only(self, *names: str) -> "Address":
        return Address(urlencode([pair for pair in self._pairs if pair[0] in names]))

    def without(self, *names: str) -> list[tuple[str, str]]:
        return [pair for pair in self._pairs if pair[0] not in names]

    def plus(self, pairs: Iterable[tuple[str, str]]) -> "Address":
        return Address(urlencode([*self._pairs, *pairs]))

    def choice(self, name: str, options: Collection[str], default: str = "") -> str:
        """The option that the address names; otherwise the default, or the first."""
        return self.get(name) if self.get(name) in options else default or next(iter(options))

    def whole_number(self, name: str, default: int = 0) -> int:
        text = self.get(name, str(default)).strip()
        if not (text.isdecimal() and len(text) < 19):
            raise InputError(f"{name} must be a whole number, 0 or more; got {text!r}.")
        return int(text)

    def texts(self, option: Option, prefix: str = "") -> list[str]:
        return [value for key, value in self._pairs if key == prefix + option.key]

    def read_options(self, prefix: str = "") -> ReadOptions:
        options = ReadOptions.options().values()
        return ReadOptions.from_texts({each.key: self.texts(each, prefix) for each in options})

    def shared_settings(self) -> Settings:
        """Everything but the detector and its parameters, unchecked."""
        texts = {key: self.texts(each) for key, each in SHARED.items()}
        dataset = DATASETS.get(self.get("dataset"))
        if dataset and dataset.opening_top and not self.get("top"):
            texts["top"] = [str(dataset.opening_top)]
        return Settings.from_texts(texts)

    def scale(self) -> Any:
        """As typed: `Settings.check` refuses a wrong one."""
        return self.get("scale", Settings.scale)

    def params(self, detector: str) -> dict[str, Any]:
        """The detector's parameters that the address sets, as typed."""
        names = detectors.get(detector).parameters()
        return {name: value for name in names if (value := self.get(name))}
