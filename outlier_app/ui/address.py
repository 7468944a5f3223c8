"""A page's settings, as its address holds them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, cast
from urllib.parse import parse_qsl, urlencode

from outlier_app import detectors
from outlier_app.columns.scaling import Scale
from outlier_app.errors import InputError
from outlier_app.settings import ReadOptions, Settings
from outlier_app.table import Role


class Address:
    """A query string. A list is a key given several times."""

    def __init__(self, query: str = "") -> None:
        self._pairs = parse_qsl(query, keep_blank_values=True)

    def __str__(self) -> str:
        return urlencode(self._pairs)

    def __contains__(self, name: str) -> bool:
        return any(key == name for key, _ in self._pairs)

    def get(self, name: str, default: str = "") -> str:
        return next(reversed(self.all(name)), default)

    def all(self, name: str) -> list[str]:
        return [value for key, value in self._pairs if key == name and value]

    def only(self, *names: str) -> "Address":
        return Address(urlencode([pair for pair in self._pairs if pair[0] in names]))

    def whole_number(self, name: str, default: int = 0) -> int:
        text = self.get(name, str(default)).strip()
        if not (text.isdecimal() and len(text) < 19):
            raise InputError(f"{name} must be a whole number, 0 or more; got {text!r}.")
        return int(text)

    def read_options(self, prefix: str = "") -> ReadOptions:
        given: dict[str, Any] = {
            option.name: self.get(prefix + option.name) or None for option in fields(ReadOptions)
        }
        if given["header_row"]:
            given["header_row"] = self.whole_number(prefix + "header_row")
        return ReadOptions(**given)

    def scale(self) -> Scale:
        """As typed: `Settings.check` refuses a wrong one."""
        return cast(Scale, self.get("scale", Settings.scale))

    def shared_settings(self) -> Settings:
        """Everything but the detector and its parameters."""
        roles = dict(entry.rpartition("=")[::2] for entry in self.all("role"))
        return Settings(
            scale=self.scale(),
            top=self.get("top", str(Settings.top)),
            seed=self.whole_number("seed"),
            label=self.get("label") or None,
            missing=tuple(self.all("missing")),
            roles=cast(Mapping[str, Role], roles),
            log=tuple(self.all("log")) if "log" in self else None,
        )

    def params(self, detector: str, prefix: str = "") -> dict[str, Any]:
        """The detector's parameters that the address sets, as typed."""
        names = detectors.get(detector).parameters()
        return {name: value for name in names if (value := self.get(prefix + name))}
