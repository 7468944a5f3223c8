"""Thumbnails and who gets them, dropped folders, the map's points, reports, and texts."""

import base64
import io
import json
import re
import zipfile
from dataclasses import replace
from html import escape

import numpy as np
import pytest
from PIL import Image

import outlier_app as oa
from outlier_app.embed import network
from outlier_app.errors import InputError
from outlier_app.figures import projections
from outlier_app.figures.report import report_html
from outlier_app.table import hidden_notes
from outlier_app.ui.dropped_folder import write_as_zip
from outlier_app.ui.explore.page import EXPLORE
from outlier_app.ui.server.access import Access
from outlier_app.ui.server.app import create_app
from tests.embed import samples
from tests.ui import faulty_photos as faults
from tests.ui.asking import BROWSER, ask, new_update, upload

JPEG = "data:image/jpeg;base64,"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return faults.faulty_photos(tmp_path_factory.mktemp("albums") / "photos")


@pytest.fixture(scope="module")
def result(photos):
    return oa.analyze(photos)


def row_of(result, name):
    return result.table.frame.file.tolist().index(name)


def pixels(address):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.removeprefix(JPEG)))), int)


def values(array):
    return np.frombuffer(base64.b64decode(array["bdata"]), array["dtype"])


def packed(files):
    listed = json.dumps([[name, len(content)] for name, content in files])
    return listed.encode() + b"\n" + b"".join(content for _, content in files)


def test_thumbnails_need_the_token_and_are_only_of_rows(opened, photos, result):
    server = opened(photos)
    client = create_app(server, Access(token="secret")).server.test_client()
    client.set_cookie("outlier-app-browser", "a" * 32)
    update = new_update(server, browser=replace(BROWSER, id="a" * 32))
    EXPLORE.render(update)

    def post(pictures, token="secret", **more):
        asked = {"album": update.reply.album.key, "pictures": pictures, **more}
        return client.post(f"/thumbnails?token={token}", json=asked)

    stamped, cut = row_of(result, faults.STAMPED), row_of(result, faults.CUT)
    marked, *others = post([stamped, cut, len(result)]).json["thumbnails"]
    assert others == [None, None]
    plain = pixels(post([stamped], heat=False).json["thumbnails"][0])
    assert np.abs(plain - np.asarray(Image.open(photos / faults.STAMPED))).mean() < 6
    left, top, right, bottom = faults.STAMP
    changed = np.abs(pixels(marked) - plain).mean(axis=2)
    assert changed[top:bottom, left:right].mean() > 20 > 5 * changed[80:].mean()

    assert post([stamped], token="").json == {"expired": True}
    for bad in ([-1], [faults.STAMPED], list(range(33))):
        assert post(bad).status_code == 400
    client.set_cookie("outlier-app-browser", "b" * 32)
    assert post([stamped]).json == {"expired": True}


def test_a_dropped_folder_becomes_a_zip_of_the_same_files():
    files, file = [("a/ä.jpg", b"one\ntwo"), ("empty.png", b""), ("b.jpg", b"3")], io.BytesIO()
    write_as_zip(io.BytesIO(packed(files)), file)
    archive = zipfile.ZipFile(file)
    assert [(name, archive.read(name)) for name in archive.namelist()] == files


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (packed([("a.jpg", b"123")])[:-1], "cut off at a.jpg"),
        (packed([("a.jpg", b"1"), ("a.jpg", b"2")]), "the same name"),
        (b"no list", "cannot be read"),
    ],
)
def test_a_damaged_folder_is_refused_and_leaves_nothing(app, content, error):
    with pytest.raises(InputError, match=error):
        app.files.receive(io.BytesIO(content), "photos", BROWSER, write_as_zip)
    assert not list(app.files.folder.iterdir())


def test_the_map_has_every_picture_though_t_sne_takes_a_sample(opened, photos, result, monkeypatch):
    monkeypatch.setattr(projections, "TSNE_ROWS", 16)
    reply, parts = ask(server := opened(photos), "tab=map")
    points = parts["picture-points.data"]
    assert reply["picture_map"] and points["flagged"] == result.flags.sum()
    assert values(points["rows"]).tolist() == result.order.tolist()
    assert "t-SNE lays out 16 of 24 rows" in str(parts["notes"])
    assert not ask(server, "tab=map", thumbnails=False)[0]["picture_map"]


@pytest.mark.parametrize("detector", ["auto", "knn"])
def test_another_folder_is_scored_and_mapped_over_the_first(opened, photos, detector):
    server = opened(photos)
    files = [(name, (photos / name).read_bytes()) for name in (faults.CUT, "flower/01.jpg")]
    key = server.files.receive(io.BytesIO(packed(files)), "new", BROWSER, write_as_zip)
    reply, parts = ask(server, f"new={key}&view=pca&detector={detector}")
    assert parts["headline"] == "1 of 2 rows flagged"
    assert values(parts["picture-points.data"]["rows"]).tolist() == [0, 1]
    assert reply["album"] != ask(server, "")[0]["album"]


def test_a_report_carries_the_flagged_pictures_but_no_hidden_one(result):
    def shown(result):
        return re.findall(f'<img src="{JPEG}[^"]+" alt="([^"]+)"', report_html(result))

    flagged = result.table.frame.file[result.order[: result.flags.sum()]].tolist()
    assert {faults.CUT, faults.MISFILED, faults.COPY} <= set(flagged)
    assert shown(result) == [escape(name) for name in flagged if name != faults.CUT]
    notes = hidden_notes([], (result.table.frame.file == faults.COPY).to_numpy())
    hiding = replace(result.prepared, table=replace(result.table, notes=notes))
    assert set(shown(result)) - set(shown(replace(result, prepared=hiding))) == {faults.COPY}


def test_free_text_is_offered_its_meaning_and_a_missing_extra_is_one_message(app, monkeypatch):
    dataset = f"dataset={upload(app, samples.tickets())}"
    _, parts = ask(app, f"{dataset}&tab=columns", columns_open=True)
    for part in ("narrowing", "notes", "column-list", "roles"):
        assert "text=meaning" in str(parts[part])
    monkeypatch.setattr(network, "PACKAGES", ("no_such_package",))
    update = new_update(app, f"{dataset}&role=text%3Dmeaning", good=dataset)
    EXPLORE.render(update)
    assert update.reply.error.endswith('run: pip install ".[embed]" (or: make embed)')
    assert update.parts["headline"] == "0 of 108 rows flagged"
