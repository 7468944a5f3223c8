"""BERT and its relatives as graphs. A batch holds texts of one length, so there is no mask."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .graph import Graph

MAX_DISTANCE = 128  # between two tokens, as far as MPNet's relative positions tell them apart


class Layout(NamedTuple):
    """What a family's checkpoints call the parts of a layer."""

    layer: str = "encoder.layer"
    projections: str = "attention.self.query attention.self.key attention.self.value"
    mixing: str = "attention.output.dense"
    first_norm: str = "attention.output.LayerNorm"
    up: str = "intermediate.dense"
    down: str = "output.dense"
    second_norm: str = "output.LayerNorm"
    first_position: int = 0


TEXT_FAMILIES = {
    "bert": Layout(),
    "roberta": Layout(first_position=2),
    "xlm-roberta": Layout(first_position=2),
    "mpnet": Layout(
        projections="attention.attn.q attention.attn.k attention.attn.v",
        mixing="attention.attn.o",
        first_norm="attention.LayerNorm",
        first_position=2,
    ),
    "distilbert": Layout(
        "transformer.layer",
        "attention.q_lin attention.k_lin attention.v_lin",
        *("attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
    ),
}


def text_encoder(graph: Graph, config: Mapping[str, Any]) -> bytes:
    """From `input_ids` to the last hidden state."""
    layout, weights = TEXT_FAMILIES[config["model_type"]], graph.weights
    length = graph.add("Shape", "input_ids", start=1)
    positions = weights["embeddings.position_embeddings.weight"][layout.first_position :]
    positions = positions + weights.get("embeddings.token_type_embeddings.weight", np.zeros(1))[0]
    x = graph.add("Gather", weights["embeddings.word_embeddings.weight"], "input_ids")
    x = graph.add("Add", x, graph.add("Slice", positions, [0], length))
    x = graph.layer_norm(x, "embeddings.LayerNorm")

    bias = ""
    if (by_bucket := weights.get("encoder.relative_attention_bias.weight")) is not None:
        biases = by_bucket[_buckets(len(positions), len(by_bucket))].transpose(2, 0, 1)[None]
        ends = graph.add("Concat", length, length, axis=0)
        bias = graph.add("Slice", biases, [0, 0], ends, [2, 3])

    heads = config.get("num_attention_heads") or config["n_heads"]
    for number in range(config.get("num_hidden_layers") or config["n_layers"]):
        at = f"{layout.layer}.{number}."
        mixed = graph.attention(x, [at + name for name in layout.projections.split()], heads, bias)
        x = graph.add("Add", x, *graph.linear(mixed, [at + layout.mixing]))
        x = graph.layer_norm(x, at + layout.first_norm)
        x = graph.add("Add", x, graph.feed_forward(x, at + layout.up, at + layout.down))
        x = graph.layer_norm(x, at + layout.second_norm)
    return graph.model("input_ids", np.int64, ["texts", "tokens"], x)


def _buckets(length: int, count: int) -> np.ndarray:
    """Half are for each direction; of those, half hold one distance and half widen by a factor."""
    offsets = np.arange(length) - np.arange(length)[:, None]
    distances, exact = np.abs(offsets), count // 4
    far = exact * (1 + np.log2(distances.clip(1) / exact) / np.log2(MAX_DISTANCE / exact))
    one_way = np.where(distances < exact, distances, far.astype(np.int64).clip(max=2 * exact - 1))
    return one_way + 2 * exact * (offsets > 0)
