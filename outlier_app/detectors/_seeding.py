"""Makes another library's estimator repeatable, wherever it keeps its random numbers."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import count
from typing import Any

import numpy as np

from ._base import Detector

_SEED_NAMES = "random_state", "random_seed", "seed"
_GENERATORS = np.random.Generator | np.random.RandomState

_global_generators = threading.RLock()


def unfitted_copy(estimator: Any) -> Any:
    from sklearn.base import clone  # slow to import

    try:
        return clone(estimator)
    except (AttributeError, RuntimeError, TypeError):
        return deepcopy(estimator)  # several of PyOD's break the rules that `clone` relies on


def seeded_copy(estimator: Any, seed: int) -> Any:
    """Fills in the seeds that the user left open, in the estimator and in those nested in it."""
    # Each gets another, or the members of an ensemble would all be the same.
    seeds = (int(np.random.default_rng([seed, n]).integers(2**31)) if n else seed for n in count())
    estimator = unfitted_copy(estimator)
    for owner, name, value in _attributes(estimator):
        if name in _SEED_NAMES and (value is None or (isinstance(owner, Detector) and value == 0)):
            setattr(owner, name, next(seeds))
    estimator = unfitted_copy(estimator)  # some make a generator of their seed in `__init__`
    for owner, name, value in _attributes(estimator):
        if isinstance(value, _GENERATORS) and _seeded_by_system(value):
            legacy = isinstance(value, np.random.RandomState)
            make = np.random.RandomState if legacy else np.random.default_rng
            setattr(owner, name, make(next(seeds)))
    return estimator


@contextmanager
def same_draws(estimator: Any, seed: int) -> Iterator[None]:
    """Every such block draws the same numbers, from the global generators and the estimator's."""
    with _global_generators:
        found = (value for _, _, value in _attributes(estimator) if isinstance(value, _GENERATORS))
        own = [(bits, bits.state) for bits in map(_bit_generator, found)]
        numpy_state, python_state = np.random.get_state(), random.getstate()
        np.random.seed(seed)
        random.seed(seed)
        try:
            yield
        finally:
            for bits, state in own:
                bits.state = state
            np.random.set_state(numpy_state)
            random.setstate(python_state)


def _attributes(estimator: Any) -> Iterator[tuple[Any, str, Any]]:
    """The owner, name and value of each attribute, of an estimator and of those that it holds."""
    waiting, seen = [estimator], set()
    while waiting:
        if id(part := waiting.pop()) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, list | tuple | dict):
            waiting += reversed(part.values() if isinstance(part, dict) else part)
        elif hasattr(type(part), "fit"):
            attributes = dict(getattr(part, "__dict__", {}))
            yield from ((part, name, value) for name, value in attributes.items())
            waiting += reversed(attributes.values())


def _bit_generator(generator: Any) -> np.random.BitGenerator:
    return np.random.default_rng(generator).bit_generator


def _seeded_by_system(generator: Any) -> bool:
    """Tells of estimators that keep a generator but not its seed: the system gives 128 bits."""
    entropy = getattr(_bit_generator(generator).seed_seq, "entropy", 0)
    return isinstance(entropy, int) and entropy >= 2**64
