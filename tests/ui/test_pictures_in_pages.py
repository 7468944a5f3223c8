"""The pages on pictures and texts, and whose paths the server follows."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

from outlier_app.errors import InputError
from outlier_app.read.pictures.files import OpenFiles
from outlier_app.ui.browser import Browser
from outlier_app.ui.compare.page import COMPARE
from outlier_app.ui.steps import prepared_of, table_of
from tests.embed import samples
from tests.ui.asking import BROWSER, ask, change, listed, new_update, upload


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = samples.photo_folder(tmp_path_factory.mktemp("pages") / "photos", each=6)
    (folder / "bad.jpg").write_text("no picture")
    return folder


def prepared(app, query, browser=BROWSER):
    update = new_update(app, query, browser=browser)
    return prepared_of(update, table_of(update, update.address), update.address.shared_settings())


@pytest.mark.parametrize("query", ["", "tab=map&view=pca&detector=knn", "tab=columns"])
def test_every_view_opens_on_a_folder(opened, photos, query):
    server = opened(photos)
    reply, _ = ask(server, query, columns_open=True)
    assert query or listed(server, reply)[0] == 0


def test_a_file_name_is_not_offered_for_correction(opened, photos):
    reply, parts = ask(server := opened(photos), "", selected=0)
    assert parts["record-cells.data"]["odd"] and not parts["record-cells.data"]["fixes"]["column"]
    with pytest.raises(InputError, match="Choose the column"):
        change(server, reply, do="blank", row=0)


def test_compare_opens_on_a_folder(opened, photos):
    ask(opened(photos), "view=pca", COMPARE)


def test_an_uploaded_zip_and_uploaded_texts_are_scored(app, photos, tmp_path):
    content = Path(shutil.make_archive(tmp_path / "photos", "zip", photos)).read_bytes()
    key = app.files.receive(io.BytesIO(content), "photos.zip", BROWSER)
    assert prepared(app, f"dataset={key}").pictures["file"].known.sum() == 12
    ask(app, f"dataset={upload(app, samples.tickets())}&role=text%3Dmeaning")


def test_paths_are_followed_in_the_opened_table_and_never_in_an_upload(
    opened, photos, tmp_path, monkeypatch
):
    frame = pd.DataFrame({"path": sorted(map(str, photos.glob("*/*.jpg")))})
    frame.to_csv(tmp_path / "list.csv", index=False)
    server = opened(tmp_path / "list.csv")
    assert prepared(server, "role=path%3Dpicture").pictures["path"].known.all()
    assert prepared(server, "").pictures["path"].known.all()
    monkeypatch.delattr(OpenFiles, "_path")
    key = upload(server, frame)
    with pytest.raises(InputError, match="are not followed"):
        prepared(server, f"dataset={key}&role=path%3Dpicture")
    with pytest.raises(InputError, match="nothing to score"):
        prepared(server, f"dataset={key}")


def test_a_guest_cannot_name_an_embedder(app, tmp_path):
    with pytest.raises(InputError, match="needs the address that the server printed"):
        prepared(app, f"dataset=stars&embedder={tmp_path}", Browser("guest", has_token=False))
