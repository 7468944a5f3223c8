"""The pieces of HTML that reports are made of. Each keeps text as text."""

from collections.abc import Iterable, Sequence
from html import escape

import pandas as pd
import plotly.io
import plotly.offline

from outlier_app.phrases import shortened
from outlier_app.resources import ASSETS

from .theme import CONFIG, Figure, for_browser

LONGEST_CELL = 300
# The browser enforces that opening a report sends nothing anywhere.
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def document(title: str, sections: Sequence[str]) -> str:
    """`sections` are HTML, from the functions below, which keep text as text."""
    style = (ASSETS / "report" / "style.css").read_text(encoding="utf-8")
    return (
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f"<title>{escape(title)}</title><style>{style}</style>"
        f"<script>{plotly.offline.get_plotlyjs()}</script></head>"
        f"<body><h1>{escape(title)}</h1>{''.join(sections)}"
        "<footer>Made with Outlier App.</footer></body></html>"
    )


def figure_html(figure: Figure, height: int, small: bool = False) -> str:
    """A `small` one has a fixed width, and lets the pointer and the page's scrolling pass."""
    drawing = plotly.io.to_html(
        for_browser(figure),
        CONFIG | {"staticPlot": small},
        include_plotlyjs=False,
        full_html=False,
        validate=False,
        default_height=f"{height}px",
    )
    return element("figure", drawing, "small" * small)


def table_html(frame: pd.DataFrame) -> str:
    head = "".join(f"<th>{escape(str(name))}</th>" for name in frame.columns)
    body = "".join(
        f"<tr>{''.join(map(_cell, cells))}</tr>"
        for cells in frame.itertuples(index=False, name=None)
    )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="table">{table}</div>'


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def bullets(lines: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"


def code(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def element(tag: str, inner: str | Iterable[str], style: str = "") -> str:
    """`inner` is HTML, and `style` a class."""
    opening = f'<{tag} class="{style}">' if style else f"<{tag}>"
    return f"{opening}{inner if isinstance(inner, str) else ''.join(inner)}</{tag}>"


def worded(tag: str, text: str, style: str = "") -> str:
    return element(tag, escape(text), style)


def _cell(value: object) -> str:
    if pd.isna(value) is True:
        return "<td></td>"
    text = f"{value:.12g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    text = shortened(text, LONGEST_CELL)
    opening = '<td class="long">' if len(text) > 24 else "<td>"
    return f"{opening}{escape(text)}</td>"
