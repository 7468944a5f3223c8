"""Texts to vectors."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from outlier_app.arrays import Ints
from outlier_app.kernels.threads import in_blocks

from .cache import Cache, key_of
from .network import Network, refusing_faults
from .vectors import Vectors, as_vectors

BATCH_TOKENS = 512  # the layers' results then stay in the processor's cache
BATCHES_AT_ONCE = 8  # on one thread, between two writes to the cache
TEXTS_AT_ONCE = 2_000  # for the tokeniser, whose results are large
CHARACTERS_PER_TOKEN = 16  # more than any tokeniser takes on average


def embed_texts(texts: Sequence[str], network: Network) -> Vectors:
    """There must be at least one. What is finished is cached at once, so a stopped run resumes."""
    name = network.cache_name
    keys = [key_of("text", name, text) for text in texts]
    with closing(Cache()) as cache:
        found = cache.get(keys)
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        new_keys, tokens = list(missing), _tokenised(list(missing.values()), network)
        batches = list(_batches(np.array(list(map(len, tokens)), np.int64)))

        def in_block(start: int, stop: int) -> None:
            done: dict[bytes, bytes] = {}
            for batch in batches[start:stop]:
                vectors = as_vectors(pooled(np.array([tokens[at] for at in batch]), network))
                done |= {new_keys[at]: vectors[place].tobytes() for place, at in enumerate(batch)}
            found.update(done)
            cache.put(done)

        in_blocks(in_block, len(batches), BATCHES_AT_ONCE, "Reading the texts")
    return np.frombuffer(b"".join(map(found.__getitem__, keys)), np.int16).reshape(len(keys), -1)


def pooled(tokens: Ints, network: Network) -> np.ndarray:
    """A row for each of these texts, which have the same length."""
    ones = np.ones_like(tokens)
    inputs = {"input_ids": tokens, "attention_mask": ones, "token_type_ids": 0 * ones}
    states = network.run(inputs)[0]
    if states.ndim == 2:  # the graph pools by itself
        return states
    by_first_token = network.usage.pooling_mode_cls_token
    return states[:, 0] if by_first_token else states.mean(axis=1)


def _tokenised(texts: list[str], network: Network) -> list[Ints]:
    if not texts:
        return []
    longest = network.usage.max_seq_length
    tokeniser, tokens = _tokeniser(network, longest), []
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        some = [
            text[: longest * CHARACTERS_PER_TOKEN] for text in texts[start : start + TEXTS_AT_ONCE]
        ]
        tokens += [np.array(each.ids, np.int64) for each in tokeniser.encode_batch_fast(some)]
    return tokens


def _tokeniser(network: Network, longest: int) -> Any:
    from tokenizers import Tokenizer

    with refusing_faults(network.name):
        tokeniser = Tokenizer.from_file(str(network.tokeniser))
        tokeniser.no_padding()
        tokeniser.enable_truncation(longest)
    return tokeniser


def _batches(lengths: Ints) -> Iterator[Ints]:
    """Positions of texts of one length, so that no work goes into padding."""
    for length in np.unique(lengths).tolist():
        own = np.flatnonzero(lengths == length)
        yield from np.array_split(own, min(len(own), -(-len(own) * length // BATCH_TOKENS)))
