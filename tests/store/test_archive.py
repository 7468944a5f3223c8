import io
import json
import math
import pickle
import zipfile

import numpy as np
import pytest

from outlier_app.errors import InputError
from outlier_app.model import Model
from outlier_app.store import archive

CONTENT = {"trees": [np.arange(6).reshape(2, 3)], "limit": math.inf, "names": {"é\n": None}}


def unpack(content):
    return archive.unpack(io.BytesIO(content), "my.model")


def members():
    with zipfile.ZipFile(io.BytesIO(archive.pack(CONTENT))) as file:
        return {name: file.read(name) for name in file.namelist()}


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as packed:
        for name, data in members.items():
            packed.writestr(name, data)
    return file.getvalue()


def test_values_come_back_with_their_types():
    content = {**CONTENT, "hash": np.uint64(2**63 + 1), "single": np.float32(0.1), "third": 1 / 3}
    found = unpack(archive.pack(content))
    np.testing.assert_equal(found, content)
    assert (type(found["hash"]), type(found["single"])) == (np.uint64, np.float32)


@pytest.mark.parametrize("value", [object(), np.array([{}], dtype=object), {1: "a"}])
def test_what_would_need_pickle_is_not_saved(value):
    with pytest.raises(InputError, match=r"cannot be saved: state\.odd"):
        archive.pack({"state": {"odd": value}})


def test_any_damage_is_refused_or_harmless():
    whole = archive.pack(CONTENT)
    for at in range(len(whole)):
        with pytest.raises(InputError, match=r"my\.model is damaged"):
            unpack(whole[:at])
        try:
            found = unpack(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        except InputError:
            continue
        np.testing.assert_equal(found, CONTENT)


def test_an_exchanged_array_is_refused():
    shorter = io.BytesIO()
    np.save(shorter, np.arange(2))
    with pytest.raises(InputError, match="damaged"):
        unpack(zipped({**members(), "arrays/0.npy": shorter.getvalue()}))


def test_a_pickled_array_is_refused_even_under_a_right_checksum():
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object), allow_pickle=True)
    changed = {**members(), "arrays/0.npy": pickled.getvalue()}
    del changed["sha256"]
    with pytest.raises(InputError, match="damaged"):
        unpack(zipped({**changed, "sha256": archive._checksum(changed)}))


@pytest.mark.parametrize(
    "content", [b"a,b\n1,2\n", pickle.dumps({}), zipped({"a": b""}), archive.pack({})]
)
def test_other_files_are_refused(content):
    with pytest.raises(InputError, match="not a model"):
        Model.from_bytes(content)


def test_a_newer_format_is_refused_as_such():
    manifest = {**json.loads(members()["model.json"]), "version": archive.FORMAT_VERSION + 1}
    with pytest.raises(InputError, match="newer Outlier App"):
        unpack(zipped({"model.json": json.dumps(manifest)}))


def test_unpacking_is_bounded(monkeypatch):
    with pytest.raises(InputError, match="damaged"):
        unpack(zipped(members(), zipfile.ZIP_BZIP2))
    content = archive.pack({"zeros": np.zeros(200_000)})
    monkeypatch.setattr(archive, "MOST_BYTES", 1_000_000)
    assert len(content) < 50_000
    with pytest.raises(InputError, match="too large"):
        unpack(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"lost\.model: No such file"):
        Model.load(tmp_path / "lost.model")
