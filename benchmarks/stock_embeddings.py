"""The peer of `benchmarks.embeddings`: transformers as its manual shows it, then 5 neighbours.

A script of its own, so that it runs in any environment with torch, transformers and Pillow:
`python stock_embeddings.py DATA SCORES.npy [sorted]`. It prints its seconds and CPU seconds.
"""

import csv
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

BATCH = 32
NEIGHBOURS = 5


def picture_embedder() -> Callable[[list[str]], torch.Tensor]:
    name = "facebook/dinov2-small"
    processor, model = AutoImageProcessor.from_pretrained(name), AutoModel.from_pretrained(name)

    def embed(paths: list[str]) -> torch.Tensor:
        images = [Image.open(path).convert("RGB") for path in paths]
        return model(**processor(images, return_tensors="pt")).pooler_output

    return embed


def text_embedder() -> Callable[[list[str]], torch.Tensor]:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokeniser, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)

    def embed(texts: list[str]) -> torch.Tensor:
        inputs = tokeniser(texts, padding=True, truncation=True, return_tensors="pt")
        return (model(**inputs).last_hidden_state * inputs.attention_mask[..., None]).sum(1)

    return embed


def items_in(data: Path) -> list[str]:
    if data.is_dir():
        return sorted(map(str, data.iterdir()))
    with data.open(encoding="utf-8") as file:
        return [row["text"] for row in csv.DictReader(file)]


def main(data: Path, output: str, by_length: bool) -> None:
    torch.set_grad_enabled(False)
    embed = picture_embedder() if data.is_dir() else text_embedder()
    embed(items_in(data)[:3])
    start, cpu = time.perf_counter(), time.process_time()
    items = items_in(data)
    order = np.argsort([len(item) * by_length for item in items], kind="stable")
    batches = ([items[at] for at in order[n : n + BATCH]] for n in range(0, len(items), BATCH))
    vectors = torch.nn.functional.normalize(torch.cat([embed(each) for each in batches]))
    nearest = [(each @ vectors.T).topk(NEIGHBOURS + 1).values for each in vectors.split(1024)]
    scores = 1 - torch.cat(nearest)[:, 1:].mean(1).numpy()
    print(time.perf_counter() - start, time.process_time() - cpu)
    np.save(output, scores[np.argsort(order)])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], "sorted" in sys.argv[3:])
