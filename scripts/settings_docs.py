"""Rewrite the tables of docs/settings.md from the settings' declarations."""

from pathlib import Path

from outlier_app import settings
from outlier_app.options import Option

from .detector_docs import GENERATED, code, table

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"


def regenerated(page: str) -> str:
    def rows(name: str) -> str:
        options = getattr(settings, name).options().values()
        return table(("Python", "Terminal", "Address", "Default", "Meaning"), map(row, options))

    return GENERATED.sub(lambda found: f"{found[1]}{rows(found[2])}\n{found[3]}", page)


def row(option: Option) -> tuple[str, ...]:
    flags = [f"{option.param.short or option.flag} {option.metavar}".replace("|", "\\|")]
    flags += [option.flag.replace("--", "--no-")] * option.can_be_emptied
    address = "each by its name" if option.name == "params" else code(option.key)
    default = "" if option.shape or option.default is None else code(option.default)
    return code(option.name), code(*flags), address, default, option.param.help


if __name__ == "__main__":
    PAGE.write_text(regenerated(PAGE.read_text("utf-8")), "utf-8")
