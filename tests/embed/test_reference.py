"""The networks against transformers. `reference/make.py` wrote the expected values."""

import numpy as np
import pytest
from PIL import Image

from outlier_app.embed import hub
from outlier_app.embed.network import DEFAULTS, Network, open_network
from outlier_app.embed.pictures import embed_picture
from outlier_app.embed.texts import embed_texts
from outlier_app.embed.vectors import LENGTH, unit
from tests.embed.reference import make

EXPECTED = dict(np.load(make.FOLDER / "expected.npz"))


def in_full_precision(name):
    """As a GPU runs it."""
    return Network(name, *hub.find_network(name), quantised=False)


def test_texts_equal_those_of_transformers():
    vectors = embed_texts(make.TEXTS, in_full_precision(DEFAULTS["texts"]))
    np.testing.assert_allclose(vectors / LENGTH, unit(EXPECTED["texts"]), atol=0.51 / LENGTH)


def test_a_picture_and_its_patches_equal_those_of_transformers():
    network = in_full_precision(DEFAULTS["pictures"])
    states = network.run({"pixel_values": make.normalised_pixels()})[0]
    np.testing.assert_allclose(states[0, ::64], EXPECTED["picture"], atol=2e-3)


def test_in_8_bits_the_vectors_keep_their_direction():
    texts = embed_texts(make.TEXTS, open_network(DEFAULTS["texts"]))
    picture, _ = embed_picture(Image.fromarray(make.pixels()), open_network(DEFAULTS["pictures"]))
    assert (unit(texts) * unit(EXPECTED["texts"])).sum(axis=1).min() > 0.98
    assert unit(picture) @ unit(EXPECTED["picture"][0]) > 0.98


@pytest.mark.parametrize("family", make.TINY)
def test_each_family_equals_transformers(family):
    inputs = {"input_ids": make.TOKENS, "pixel_values": make.normalised_pixels()}
    states = in_full_precision(str(make.FOLDER / family)).run(inputs)[0]
    np.testing.assert_allclose(states[:, ::7], EXPECTED[family], atol=1e-4)
