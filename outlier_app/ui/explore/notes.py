"""What was done to the data, in words, with the one-click remedies that go with it."""

from dash import html
from dash.development.base_component import Component

from ..controls import button
from .columns import suggestion_chip
from .scene import Scene


def notes(scene: Scene, plot_notes: tuple[str, ...]) -> list[Component]:
    result = scene.result
    # The cut's note goes first: "Nothing stands out" is the answer, not a detail.
    texts = dict.fromkeys(
        [*result.cut.notes, *(note.text for note in result.note_records), *plot_notes]
    )
    items = [html.Li(text) for text in texts]
    return [html.Div(_offers(scene), className="offers"), html.Ul(items)]


def _offers(scene: Scene) -> list[Component]:
    if scene.applied:
        back = f"Showing {scene.result.table.name} over {scene.data.table.name} ✕"
        return [button(back, {"new": None}, "chip active", title="Back to the training table")]
    table = scene.data.table
    offers = [note.suggestion for note in scene.result.note_records if note.suggestion]
    # A drawing keeps its axes, and pixels are no amounts.
    if scene.data.undrawn or table.image_shape:
        offers = [offer for offer in offers if offer.setting != "log"]
    return [suggestion_chip(scene.address, table, offer) for offer in offers]
