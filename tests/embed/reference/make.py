"""Write what transformers gives for the two default models and for a tiny one of each family.

python -m tests.embed.reference.make      # needs torch and transformers
"""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
TEXTS = ["Where is my parcel?", "Zürich's café costs 3.50 € – naïve?", "again and " * 200]
TOKENS = np.arange(300).reshape(2, 150) ** 2 % 17 + 3
SMALL = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
TEXT = SMALL | {"vocab_size": 20, "intermediate_size": 16, "max_position_embeddings": 160}
TINY = {
    "bert": TEXT,
    "roberta": TEXT,
    "xlm-roberta": TEXT,
    "mpnet": TEXT,
    "distilbert": {"dim": 8, "n_layers": 2, "n_heads": 2, "hidden_dim": 16, "vocab_size": 20},
    "vit": SMALL | {"intermediate_size": 16, "patch_size": 16},
}


def pixels():
    """Waves of another direction and length in each channel."""
    down, across = np.mgrid[:224, :224]
    waves = [np.sin(down / 9), np.sin((across + down) / 23), np.cos(across * down / 900)]
    return (127.5 + 127 * np.dstack(waves)).astype(np.uint8)


def normalised_pixels():
    scaled = (pixels() / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return scaled.transpose(2, 0, 1)[None].astype(np.float32)


def main():
    import torch
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    picture, found = torch.from_numpy(normalised_pixels()), {}
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokeniser, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    inputs = (tokeniser(t, truncation=True, max_length=256, return_tensors="pt") for t in TEXTS)
    found["texts"] = torch.cat([model(**each).last_hidden_state.mean(1) for each in inputs])
    states = AutoModel.from_pretrained("facebook/dinov2-small")(picture).last_hidden_state
    found["picture"] = states[0, ::64]
    for family, sizes in TINY.items():
        model = AutoModel.from_config(AutoConfig.for_model(family, **sizes)).eval()
        for parameter in model.parameters():  # biases start at zero, which would hide a mistake
            parameter.normal_(0, 0.4)
        model.save_pretrained(FOLDER / family)
        given = picture if family == "vit" else torch.from_numpy(TOKENS)
        found[family] = model(given).last_hidden_state[:, ::7]
    np.savez(FOLDER / "expected.npz", **{name: each.numpy() for name, each in found.items()})


if __name__ == "__main__":
    main()
