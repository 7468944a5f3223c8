"""Find a network's files: in a folder, among earlier downloads, or on the Hugging Face hub."""

import json
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from outlier_app import progress
from outlier_app.errors import InputError

from .picture_encoders import PICTURE_FAMILIES
from .text_encoders import TEXT_FAMILIES

SAFETENSORS = "model.safetensors"
ONNX_FILES = ("onnx/model.onnx", "model.onnx")
CONFIG, TOKENIZER, PREPROCESSOR = "config.json", "tokenizer.json", "preprocessor_config.json"
SENTENCE_CONFIG, POOLING = "sentence_bert_config.json", "1_Pooling/config.json"
DESCRIPTIONS = (CONFIG, TOKENIZER, PREPROCESSOR, SENTENCE_CONFIG, POOLING)
FAMILIES = (*PICTURE_FAMILIES, *TEXT_FAMILIES)


def find_network(name: str) -> tuple[Path, Path]:
    """Its folder and its weights. The hub is asked only for a network that is not here yet."""
    if not (folder := Path(name).expanduser()).is_dir():
        folder = _from_hub(name)
    return folder, folder / _choose_weights(name, folder, _files_in(folder))


def read_description(folder: Path, file: str) -> dict[str, Any]:
    """Empty if the network has no such file."""
    path = folder / file
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _from_hub(name: str) -> Path:
    import huggingface_hub as hub
    from huggingface_hub import errors

    try:
        if isinstance(config := hub.try_to_load_from_cache(name, CONFIG), str):
            folder = Path(config).parent
            # The weights are fetched last, but another program may have fetched them alone.
            has_inputs = (folder / TOKENIZER).is_file() or (folder / PREPROCESSOR).is_file()
            if has_inputs and _usable_weights(folder, _files_in(folder)):
                return folder
        files = hub.list_repo_files(name)
        text = f"Downloading {name} from huggingface.co, once. None of your data is sent."
        print(text, file=sys.stderr)
        progress.report(f"Downloading {name}, once. None of your data is sent")
        folder = Path(hub.hf_hub_download(name, CONFIG)).parent
        wanted = [file for file in DESCRIPTIONS[1:] if file in files]
        for file in (*wanted, _choose_weights(name, folder, files)):
            hub.hf_hub_download(name, file, revision=folder.name)
    except InputError:
        raise
    except (errors.HFValidationError, errors.RepositoryNotFoundError):
        raise InputError(f"{name} is neither a folder nor an open model on the hub.") from None
    except Exception as error:  # being offline is another error in each release of the client
        raise InputError(
            f"The model {name} is not on this machine, and could not be downloaded "
            f"({type(error).__name__}). Online, run: hf download {name}"
        ) from error
    return folder


def _files_in(folder: Path) -> list[str]:
    return [file for file in (SAFETENSORS, *ONNX_FILES) if (folder / file).is_file()]


def _usable_weights(folder: Path, files: Collection[str]) -> str | None:
    is_known = read_description(folder, CONFIG).get("model_type") in FAMILIES
    return next((file for file in (SAFETENSORS,) * is_known + ONNX_FILES if file in files), None)


def _choose_weights(name: str, folder: Path, files: Collection[str]) -> str:
    if file := _usable_weights(folder, files):
        return file
    raise InputError(
        f"{name} cannot be used: it needs model.onnx, or else {SAFETENSORS} with a {CONFIG} of "
        f"one of the types {', '.join(FAMILIES)}. Pickles and a model's own code are never run."
    )
