"""What was done to the data, in words, with the one-click remedies that go with it."""

from dash import html
from dash.development.base_component import Component

from outlier_app.phrases import listing

from ..controls import button
from .columns import log_chip, missing_button
from .scene import Scene

MOST_OFFERS = 3


def notes(scene: Scene, plot_notes: tuple[str, ...]) -> list[Component]:
    result = scene.result
    # The cut's note goes first: "Nothing stands out" is the answer, not a detail.
    texts = dict.fromkeys([*result.cut.notes, *result.notes, *plot_notes])
    items = [html.Li(text) for text in texts]
    return [html.Div(_offers(scene), className="offers"), html.Ul(items)]


def _offers(scene: Scene) -> list[Component]:
    if scene.applied:
        back = f"Showing {scene.result.table.name} over {scene.data.table.name} ✕"
        return [button(back, {"new": None}, "chip active", title="Back to the training table")]
    preparation = scene.result.preparation
    codes = dict.fromkeys(code for column in preparation.columns for code in column.missing_codes)
    offers = [missing_button(scene.address, code) for code in list(codes)[:MOST_OFFERS]]
    skewed = [each.name for each in preparation.columns if each.skewed and not each.log]
    if skewed and not scene.data.undrawn and not scene.data.table.image_shape:
        names = listing(skewed) if len(skewed) <= MOST_OFFERS else f"{len(skewed):,} skewed columns"
        offers.append(log_chip(f"Log scale for {names}", scene.data.table, skewed, True))
    return offers
