"""Vision transformers as graphs, for one picture at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .graph import Graph

SIDE = 224  # pixels

# What each family's checkpoints call a layer's two norms and two dense layers.
PICTURE_FAMILIES = {
    "dinov2": ("norm1", "norm2", "mlp.fc1", "mlp.fc2"),
    "vit": ("layernorm_before", "layernorm_after", "intermediate.dense", "output.dense"),
}


def picture_encoder(graph: Graph, config: Mapping[str, Any]) -> bytes:
    """From `pixel_values` to the last hidden state and the middle one, which keeps texture."""
    first_norm, second_norm, up, down = PICTURE_FAMILIES[config["model_type"]]
    weights, size = graph.weights, config["patch_size"]
    projection = (
        weights[f"embeddings.patch_embeddings.projection.{n}"] for n in ("weight", "bias")
    )
    positions = weights["embeddings.position_embeddings"]
    width, trained = positions.shape[2], round((positions.shape[1] - 1) ** 0.5)
    learnt = positions[0, 1:].T.reshape(1, width, trained, trained)
    grid = graph.add("Resize", learnt, "", "", [1, width, SIDE // size, SIDE // size], mode="cubic")
    x = graph.add("Add", graph.add("Conv", "pixel_values", *projection, strides=[size, size]), grid)
    x = graph.add("Transpose", graph.add("Reshape", x, [1, width, -1]), perm=[0, 2, 1])
    x = graph.add("Concat", weights["embeddings.cls_token"] + positions[:, :1], x, axis=1)

    states = []
    for number in range(config["num_hidden_layers"]):
        at = f"encoder.layer.{number}."
        gains = [weights.get(f"{at}layer_scale{each}.lambda1", 1.0) for each in (1, 2)]
        names = [f"{at}attention.attention.{each}" for each in ("query", "key", "value")]
        normed = graph.layer_norm(x, at + first_norm)
        mixed = graph.attention(normed, names, config["num_attention_heads"])
        x = graph.add("Add", x, *graph.linear(mixed, [at + "attention.output.dense"], gains[0]))
        normed = graph.layer_norm(x, at + second_norm)
        x = graph.add("Add", x, graph.feed_forward(normed, at + up, at + down, gains[1]))
        states.append(x)
    chosen = states[-1], states[len(states) // 2 - 1]
    outputs = (graph.layer_norm(each, "layernorm") for each in chosen)
    return graph.model("pixel_values", np.float32, [1, 3, SIDE, SIDE], *outputs)
