"""An error's message as a page gives it: with the page's controls in place of terminal options."""

import re

from outlier_app.settings import ReadOptions, Settings

_OPTIONS = {each.flag: each for each in (Settings.options() | ReadOptions.options()).values()}
# Quoted text is the user's own, and is matched only to be passed over.
_MENTION = re.compile(
    r"""(?<!\w)('[^']*'|"[^"]*")|(?P<lead>with (?:\w+ )?|(?<=\s))"""
    r"""(?P<flag>--[a-z]+(?:-[a-z]+)*)(?!\.?\w)(?P<rest> (?P<value>'.'|[\w-]+))?"""
)


def for_page(message: str) -> str:
    return _MENTION.sub(_reworded, message)


def _reworded(found: re.Match[str]) -> str:
    lead, flag, rest, value = (found[name] or "" for name in ("lead", "flag", "rest", "value"))
    if (option := _OPTIONS.get(flag)) is None:  # no control does its work
        return f"in the terminal{rest}" if lead else found[0]
    if label := option.param.choices.get(value.strip("'")):
        return f"{lead}“{label}”"
    control = f"the “{option.param.title or option.name.capitalize()}” setting"
    return lead + control + rest * (value != option.metavar)
