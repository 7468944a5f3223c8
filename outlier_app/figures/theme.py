"""The palette, and what every figure shares."""

import base64
import html
from dataclasses import dataclass
from typing import Any

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.phrases import shortened

Figure = dict[str, Any]
Trace = dict[str, Any]

FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"
CLEAR = "rgba(0,0,0,0)"
# Plotly's "Share chart" button would upload the data.
CONFIG: dict[str, Any] = {"showSendToCloud": False, "displaylogo": False, "responsive": True}
# Okabe and Ito's colours, which stay apart under colour blindness.
CATEGORIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800")


@dataclass(frozen=True)
class Theme:
    paper: str
    ink: str
    muted: str
    grid: str
    tones: tuple[str, ...]  # from ordinary, through the cut in the middle, to far out

    @property
    def ordinary(self) -> str:
        return self.tones[0]

    @property
    def outlying(self) -> str:
        return self.tones[-1]

    def shaded(self, shades: Any) -> dict[str, Any]:
        """A marker's colours, for values that `tone` gave."""
        scale = [(step / (len(self.tones) - 1), tone) for step, tone in enumerate(self.tones)]
        return {"color": shades, "colorscale": scale, "cmin": 0, "cmax": 1}

    def steps(self, count: int) -> list[str]:
        """So many colours, evenly along the scale."""
        channels = np.array([list(bytes.fromhex(each[1:])) for each in self.tones]).T
        places, own = np.linspace(0, 1, count), np.linspace(0, 1, len(self.tones))
        mixed = np.rint([np.interp(places, own, each) for each in channels]).astype(np.uint8)
        return [f"#{each.tobytes().hex()}" for each in mixed.T]


LIGHT = Theme(
    paper="#ffffff",
    ink="#1c2430",
    muted="#5f6b7a",
    grid="#e9edf2",
    tones=("#1b62b0", "#69a8d6", "#f0b64a", "#e8702a", "#c21f3a"),
)
DARK = Theme(
    paper="#171b22",
    ink="#e6eaf0",
    muted="#97a3b3",
    grid="#272e39",
    tones=("#3585e0", "#7fbbe6", "#f5c767", "#ff9045", "#ff5566"),
)


def tone(scores: Floats, lowest: float, threshold: float, highest: float = np.inf) -> Floats:
    """Scores on the colour scale: 0 for the lowest, 0.5 at the cut, towards 1 beyond it.

    One huge score would leave every other point the same colour on a linear scale. Scores
    that never get far beyond the cut still reach the end of the scale at `highest`.
    """
    with np.errstate(over="ignore"):
        reach = np.maximum(scores - lowest, 0) / max(threshold - lowest, 1e-300)
        beyond = np.clip((scores - threshold) / max(highest - threshold, 1e-300), 0, 1)
    above = np.maximum(1 - 0.5 / np.maximum(reach, 1), 0.5 + beyond / 2)
    return np.where(reach <= 1, reach / 2, above).astype(np.float32)


def scatter(name: str, mode: str = "markers", **style: Any) -> Trace:
    """A trace that ignores the pointer unless it has a `hovertemplate`."""
    hover = {} if "hovertemplate" in style else {"hoverinfo": "skip"}
    return {"type": "scatter", "mode": mode, "name": name} | hover | style


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def escape(text: object, longest: int = 60) -> str:
    """Escape a user's text, in which plotly would otherwise read tags and templates."""
    words = shortened(str(text), longest)
    return html.escape(words, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def base_layout(theme: Theme) -> dict[str, Any]:
    return {
        "paper_bgcolor": theme.paper,
        "plot_bgcolor": theme.paper,
        "font": {"family": FONT, "size": 12, "color": theme.muted},
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": theme.paper,
            "bordercolor": theme.muted,
            "font": {"family": FONT, "color": theme.ink},
        },
        "modebar": {"bgcolor": CLEAR, "color": theme.muted, "activecolor": theme.ink},
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 11}},
    }


def axis_style(theme: Theme, title: str = "") -> dict[str, Any]:
    return {
        "title": {"text": escape(title), "standoff": 6, "font": {"size": 12}},
        "gridcolor": theme.grid,
        "zeroline": False,
        "automargin": True,
    }


def for_browser(part: Any) -> Any:
    """A figure with its arrays as plotly.js typed arrays, a third the size of JSON numbers."""
    if isinstance(part, dict):
        return {name: for_browser(value) for name, value in part.items()}
    if isinstance(part, list) and part and isinstance(part[0], dict):
        return [for_browser(item) for item in part]
    if not isinstance(part, np.ndarray):
        return part
    if not part.size or part.dtype.kind not in "fiu":
        return part.tolist()
    values = part.astype(np.int32) if part.dtype == np.int64 else part
    return {
        "dtype": values.dtype.str[1:],
        "shape": ",".join(map(str, values.shape)),
        "bdata": base64.b64encode(values.tobytes()).decode(),
    }
