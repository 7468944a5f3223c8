"""A pretrained network, run by ONNX Runtime: on a GPU as it is, and on a CPU in 8 bits."""

import hashlib
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from outlier_app.errors import InputError
from outlier_app.phrases import shortened

from . import hub
from .graph import Graph
from .picture_encoders import picture_encoder
from .text_encoders import TEXT_FAMILIES, text_encoder

Medium = Literal["pictures", "texts"]

DEFAULTS: dict[Medium, str] = {
    "pictures": "facebook/dinov2-small",
    "texts": "sentence-transformers/all-MiniLM-L6-v2",
}
PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
GPU, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
# Part of every key in the cache. Raise it when the same input would give another result.
REVISION = 1


class Usage(NamedTuple):
    """How to feed a network and read its output. The fields are named as in its files."""

    max_seq_length: int = 256
    pooling_mode_cls_token: bool = False  # otherwise the tokens are averaged
    image_mean: Any = (0.485, 0.456, 0.406)
    image_std: Any = (0.229, 0.224, 0.225)

    @classmethod
    def described_in(cls, folder: Path) -> Self:
        found: dict[str, Any] = {}
        for file in (hub.SENTENCE_CONFIG, hub.POOLING, hub.PREPROCESSOR):
            found |= hub.read_description(folder, file)
        return cls(**{name: found[name] for name in cls._fields if found.get(name)})


class Network:
    """Safe across threads. The weights are loaded at the first `run`, which a cache may spare."""

    def __init__(self, name: str, folder: Path, weights: Path, quantised: bool = True) -> None:
        import onnxruntime

        self.name, self.folder, self.weights = name, folder, weights
        self.config, self.tokeniser = (
            hub.read_description(folder, hub.CONFIG),
            folder / hub.TOKENIZER,
        )
        for_texts = self.tokeniser.is_file() or self.config.get("model_type") in TEXT_FAMILIES
        self.medium: Medium = "texts" if for_texts else "pictures"
        self.usage = Usage.described_in(folder)
        self.providers = [GPU, CPU] if GPU in onnxruntime.get_available_providers() else [CPU]
        self.quantised = quantised and GPU not in self.providers
        self._loading = threading.Lock()

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same files, wherever they lie."""
        digest = hashlib.sha256(repr(tuple(self.usage)).encode())
        for path in (self.weights, self.folder / hub.CONFIG, self.tokeniser):
            if path.is_file():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:32]

    @property
    def cache_name(self) -> str:
        return f"{self.fingerprint} {self.quantised} {REVISION}"

    def run(self, inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """On the calling thread. Inputs that the network does not take are passed over."""
        with refusing_faults(self.name):
            with self._loading:
                session = self._session
            taken = {each.name: inputs[each.name] for each in session.get_inputs()}
            return session.run(None, taken)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a whole input for each core is quicker than shared work
        options.log_severity_level = 4  # errors are raised as well
        model = str(self.weights) if self.weights.suffix == ".onnx" else self._built()
        return onnxruntime.InferenceSession(model, options, providers=self.providers)

    def _built(self) -> bytes:
        from safetensors.numpy import load_file

        config, stored = self.config, load_file(self.weights)
        if (activation := config.get("hidden_act", config.get("activation"))) != "gelu":
            raise ValueError(f"its activation is {activation}, and not gelu")
        # A checkpoint with a head keeps the encoder under a prefix, such as "bert.".
        prefix = min(key.partition("embeddings.")[0] for key in stored if "embeddings." in key)
        weights = {
            _modern(key.removeprefix(prefix)): each.astype(np.float32, copy=False)
            for key, each in stored.items()
        }
        for_texts = self.medium == "texts"
        graph = Graph(weights, config.get("layer_norm_eps", 1e-12), self.quantised, for_texts)
        return (text_encoder if for_texts else picture_encoder)(graph, config)


def open_network(name: str) -> Network:
    """By its name on the hub, or its folder."""
    if not all(map(find_spec, PACKAGES)):
        raise InputError(
            "Scoring pictures, or texts by their meaning, needs the extra embed. "
            'In the folder of Outlier App, run: pip install ".[embed]" (or: make embed)'
        )
    with refusing_faults(name):
        folder, weights = hub.find_network(name)
        if folder == Path(name).expanduser():  # a saved model must find it from anywhere
            name = str(folder := folder.resolve())
        changed = tuple(path.stat().st_ctime_ns for path in (weights, *folder.glob("*.json")))
        return _opened(name, folder, weights.absolute(), changed)


@lru_cache(maxsize=2)
def _opened(name: str, folder: Path, weights: Path, _changed: tuple[int, ...]) -> Network:
    return Network(name, folder, weights)


@contextmanager
def refusing_faults(name: str) -> Iterator[None]:
    """The libraries that read a network's files raise plain exceptions for damaged ones."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"The model {name} cannot be used: {shortened(why, 200)}") from error


def _modern(key: str) -> str:
    """The first BERT checkpoints have other names for a norm's parameters."""
    return key.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
