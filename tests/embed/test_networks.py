"""Finding, loading and refusing networks, and the cache of what they give."""

import os
import shutil
import subprocess
import sys
from contextlib import closing

import huggingface_hub.constants
import numpy as np
import onnxruntime
import pytest

import outlier_app as oa
from outlier_app import progress
from outlier_app.embed import hub, network
from outlier_app.embed.cache import Cache, cache_path, key_of
from outlier_app.embed.network import DEFAULTS, Network, open_network
from outlier_app.embed.texts import embed_texts
from outlier_app.embed.vectors import as_vectors, mean_distances, nearest_others, unit
from outlier_app.errors import InputError
from tests.embed import samples
from tests.embed.reference import make

TEXTS = samples.tickets()[["text"]]


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTLIER_APP_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def runs(monkeypatch):
    """The size of each batch that a network is given."""
    sizes, run = [], Network.run

    def counted(self, inputs):
        sizes.append(len(next(iter(inputs.values()))))
        return run(self, inputs)

    monkeypatch.setattr(Network, "run", counted)
    return sizes


@pytest.fixture
def tiny_vit(tmp_path):
    return shutil.copytree(make.FOLDER / "vit", tmp_path / "vit")


def test_an_onnx_model_is_downloaded_once_and_announced(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    vectors = embed_texts(make.TEXTS, open_network("Xenova/all-MiniLM-L6-v2"))
    expected = np.load(make.FOLDER / "expected.npz")["texts"]
    np.testing.assert_allclose(unit(vectors), unit(expected), atol=1e-3)
    assert "Downloading Xenova/all-MiniLM-L6-v2" in capsys.readouterr().err
    monkeypatch.setattr(huggingface_hub, "list_repo_files", None)  # the hub is not asked again
    open_network("Xenova/all-MiniLM-L6-v2")
    assert not capsys.readouterr().err


def test_offline_without_the_model_the_message_gives_the_command(tmp_path):
    code = "from outlier_app.embed.network import *; open_network(DEFAULTS['pictures'])"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    said = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True)
    assert "InputError" in (last := said.stderr.splitlines()[-1])
    assert last.endswith("run: hf download facebook/dinov2-small")


def test_without_the_extra_the_message_gives_the_command(monkeypatch):
    monkeypatch.setattr(network, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[embed\]"'):
        oa.analyze(TEXTS)
    assert oa.analyze(samples.tickets()).preparation.scored == ["topic"]


def test_a_folder_gives_what_its_name_on_the_hub_gives(tmp_path, monkeypatch):
    shutil.copytree(open_network(DEFAULTS["texts"]).folder, tmp_path / "minilm")
    monkeypatch.chdir(tmp_path)
    result = oa.analyze(TEXTS, embedder="minilm")
    np.testing.assert_array_equal(result.scores, oa.analyze(TEXTS).scores)
    result.save("texts.model")
    monkeypatch.chdir(tmp_path.parent)
    model = oa.load_model(tmp_path / "texts.model")
    np.testing.assert_array_equal(model.apply(TEXTS).scores, result.scores)
    (tmp_path / "minilm" / hub.SENTENCE_CONFIG).write_text('{"max_seq_length": 8}')
    with pytest.raises(InputError, match="has changed since"):
        model.apply(TEXTS)


def test_pictures_go_through_a_local_model_in_either_format(tiny_vit, tmp_path):
    photos = samples.photo_folder(tmp_path / "photos", each=4)
    first = oa.analyze(photos, embedder=tiny_vit).prepared.pictures["file"]
    (tiny_vit / "model.onnx").write_bytes(open_network(str(tiny_vit))._built())
    (tiny_vit / hub.SAFETENSORS).unlink()
    second = oa.analyze(photos, embedder=tiny_vit).prepared.pictures["file"]
    assert first.vectors.shape == (8, 8) and first.heat.shape == (8, 14 * 14)
    np.testing.assert_array_equal(first.heat, second.heat)


def test_unusable_models_are_refused(tiny_vit, tmp_path):
    photos = samples.photo_folder(tmp_path / "photos", each=2)
    with pytest.raises(InputError, match="is a model for pictures, not for texts"):
        oa.analyze(TEXTS, embedder=tiny_vit)
    with pytest.raises(InputError, match="neither a folder nor"):
        oa.analyze(TEXTS, embedder=tmp_path / "absent")
    (tiny_vit / hub.SAFETENSORS).write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be used"):
        oa.analyze(photos, embedder=tiny_vit)
    (tiny_vit / hub.SAFETENSORS).rename(tiny_vit / "pytorch_model.bin")
    with pytest.raises(InputError, match="Pickles and a model's own code are never run"):
        oa.analyze(photos, embedder=tiny_vit)


def test_a_gpu_is_asked_for_first_and_gets_full_precision(tiny_vit, monkeypatch):
    on_cpu = Network("vit", *hub.find_network(str(tiny_vit)))
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [network.GPU, network.CPU])
    on_gpu = Network("vit", *hub.find_network(str(tiny_vit)))
    assert (on_gpu.providers[0], on_gpu.quantised, on_cpu.quantised) == (network.GPU, False, True)
    assert on_gpu.cache_name != on_cpu.cache_name


def test_a_text_has_the_same_vector_in_any_batch(tmp_path, monkeypatch):
    texts, minilm = TEXTS.text.tolist(), open_network(DEFAULTS["texts"])
    together = embed_texts(texts, minilm)
    monkeypatch.setenv("OUTLIER_APP_CACHE", str(tmp_path))
    np.testing.assert_array_equal([embed_texts([t], minilm)[0] for t in texts[::9]], together[::9])


def test_only_new_content_is_embedded(empty_cache, runs, tiny_vit, tmp_path):
    oa.analyze(TEXTS[:100])
    oa.analyze(TEXTS.loc[[*TEXTS.index, *TEXTS.index]], roles={"text": "meaning"})
    assert sum(runs) == len(TEXTS)
    runs.clear()
    photos = samples.photo_folder(tmp_path / "photos", each=4)
    oa.analyze(photos, embedder=tiny_vit)
    (photos / "china").rename(photos / "temple")
    samples.view("flower", 50).save(photos / "flower" / "00.jpg")
    oa.analyze(photos, embedder=tiny_vit)
    assert sum(runs) == 8 + 1


def test_a_stopped_run_resumes(empty_cache, runs, tiny_vit, tmp_path):
    def stop(step):
        if step.stage.startswith("Looking") and step.fraction:
            raise KeyboardInterrupt

    photos = samples.photo_folder(tmp_path / "photos", each=20)
    with progress.listening(stop), pytest.raises(KeyboardInterrupt):
        oa.analyze(photos, embedder=tiny_vit)
    assert runs
    oa.analyze(photos, embedder=tiny_vit)
    assert sum(runs) == 40


def test_the_cache_keeps_its_limit_and_its_newest_entries(empty_cache, monkeypatch):
    monkeypatch.setenv("OUTLIER_APP_CACHE_MB", "1")
    with closing(Cache()) as cache:
        for number in range(300):
            cache.put({key_of(number): bytes(10_000)})
        assert list(cache.get([key_of(0), key_of(299)])) == [key_of(299)]
    assert 0.7e6 < cache_path().stat().st_size <= 1e6
    assert not cache_path().stat().st_mode & 0o077


@pytest.mark.parametrize("fault", ["damaged", "no folder", "no room"])
def test_a_cache_that_cannot_be_used_changes_no_result(fault, tiny_vit, tmp_path, monkeypatch):
    photos = samples.photo_folder(tmp_path / "photos", each=3)
    expected = oa.analyze(photos, embedder=tiny_vit).scores
    (tmp_path / "embeddings.sqlite").write_bytes(b"no database" * 100)
    folders = {"damaged": tmp_path, "no folder": tmp_path / "embeddings.sqlite"}
    monkeypatch.setenv("OUTLIER_APP_CACHE", str(folders.get(fault, tmp_path / "new")))
    monkeypatch.setenv("OUTLIER_APP_CACHE_MB", "0" if fault == "no room" else "10")
    np.testing.assert_array_equal(oa.analyze(photos, embedder=tiny_vit).scores, expected)


def test_mean_distances_equal_their_definition():
    vectors = as_vectors(np.random.default_rng(0).normal(size=(300, 20)))
    apart = 1 - unit(vectors) @ unit(vectors).T + np.diag(np.full(300, np.inf))
    expected = [np.sort(own)[:, :5].mean(axis=1) for own in np.split(apart, [100], axis=1)]
    found = mean_distances(vectors, vectors, 5, np.array([100, 300]))
    np.testing.assert_allclose(found.T, expected, atol=1e-3)


def test_the_trees_find_close_pairs_among_many():
    generator = np.random.default_rng(0)
    points = generator.normal(size=(6_000, 64))
    points[-200:] = points[:200] + generator.normal(0, 0.15, (200, 64))
    assert np.mean(nearest_others(as_vectors(points))[0][-200:] == np.arange(200)) >= 0.99
