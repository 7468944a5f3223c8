"""A small folder of photos, with one fault of each of several kinds."""

import shutil

from PIL import ImageDraw

from tests.embed import samples

CUT, COPY, MISFILED, STAMPED = "china/cut.jpg", "china/copy.jpg", "china/&lt;.jpg", "flower/99.png"
STAMP = (112, 12, 148, 40)  # of 160 by 160 pixels


def faulty_photos(folder):
    samples.photo_folder(folder, each=10)
    (folder / CUT).write_bytes((folder / "china/01.jpg").read_bytes()[:900])
    shutil.copy(folder / "china/03.jpg", folder / COPY)
    samples.view("flower", 50).save(folder / MISFILED, quality=90)
    stamped = samples.view("flower", 99)
    ImageDraw.Draw(stamped).rectangle(STAMP, "navy", "white", 3)
    stamped.save(folder / STAMPED)
    (folder / "notes.md").write_text("No picture")
    return folder
