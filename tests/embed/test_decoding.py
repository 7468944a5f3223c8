"""Picture files of every sort, and the folders and zips that hold them."""

import io
import os
import struct
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image

from outlier_app.errors import InputError
from outlier_app.read.pictures.decoding import BadPicture, decode, quiet_decoding
from outlier_app.read.pictures.files import open_files
from outlier_app.read.sources import load_table
from tests.embed import samples

PHOTO = samples.photograph("china").resize((120, 80))
GREY = PHOTO.convert("L")


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second.convert("RGB"), float)).mean()


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *(("JPEG", mode) for mode in ("RGB", "L", "CMYK")),
        *(("PNG", mode) for mode in ("RGB", "L", "LA", "RGBA", "P", "1")),
        *(("WEBP", mode) for mode in ("RGB", "RGBA")),
        *(("TIFF", mode) for mode in ("RGB", "L", "CMYK", "RGBA")),
    ],
)
def test_every_format_and_mode_gives_the_picture(format, mode):
    decoded = decode(saved(PHOTO.convert(mode), format), 384)
    assert decoded.size == (120, 80)
    assert difference(decoded.image, PHOTO.convert(mode)) < 7


@pytest.mark.parametrize(
    ("format", "dtype", "factor"),
    [("PNG", "<u2", 257), ("TIFF", ">u2", 257), ("PNG", "<u2", 16), ("TIFF", "f4", 1 / 255)],
)
def test_deep_pictures_keep_their_tones(format, dtype, factor):
    deep = Image.fromarray((np.asarray(GREY, float) * factor).astype(dtype))
    assert difference(decode(saved(deep, format), 384).image, GREY) < 1


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_picture_is_turned_upright(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    decoded = decode(saved(PHOTO.rotate(90, expand=True), format, exif=exif), 384)
    assert decoded.size == (120, 80)
    assert difference(decoded.image, PHOTO) < 7


@pytest.mark.parametrize(("ink", "backdrop"), [(0, 255), (255, 128)])
def test_a_drawing_on_a_transparent_ground_stays_visible(ink, backdrop):
    drawing = Image.new("RGBA", (20, 20), (ink, ink, ink, 0))
    drawing.putpixel((5, 5), (ink, ink, ink, 255))
    image = decode(saved(drawing, "PNG"), 384).image
    assert (image.getpixel((5, 5))[0], image.getpixel((0, 0))[0]) == (ink, backdrop)


def test_a_large_jpeg_is_decoded_small():
    decoded = decode(saved(PHOTO.resize((3200, 2400)), "JPEG"), 384)
    assert (decoded.size, decoded.image.size) == ((3200, 2400), (400, 300))


def claiming(side):
    """A PNG whose header gives this size, and which has too little data for it."""
    content = saved(GREY, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


BAD = {
    "empty": (b"", "unreadable"),
    "html": (b"<html>Not found</html>", "unreadable"),
    "81 megapixels": (claiming(9_000), "too large"),
    "10 gigapixels": (claiming(100_000), "too large"),
    **{at: (saved(PHOTO, at)[:1500], "cut off") for at in ("JPEG", "PNG", "WEBP", "TIFF")},
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_says_what_is_wrong(case):
    with quiet_decoding(), pytest.raises(BadPicture) as caught:
        decode(BAD[case][0], 384)
    assert caught.value.kind == BAD[case][1]


def test_a_folder_lists_its_pictures_by_relative_name(tmp_path):
    for name in ("b/_DSC1.JPG", "a.png", ".thumbs/c.png", "b/._a.png", "notes.txt", "d\udce9.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(os.fsencode(name))
    table = load_table(tmp_path)
    assert table.frame.file.tolist() == ["a.png", "b/_DSC1.JPG", "d\\xe9.png"]
    assert table.frame.folder.fillna("").tolist() == ["", "b", ""]
    assert table.notes[0].text == "Passed over 1 file not named as a picture: .txt."
    with open_files(table.picture_places) as files:
        assert files.read(table.frame.file[2]) == b"d\xe9.png"


def test_a_zip_with_a_table_and_its_illustrations_is_still_a_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", "a,b\n1,2\n3,4\n")
        archive.writestr("logo.png", saved(PHOTO, "PNG"))
    assert list(load_table(tmp_path / "data.zip").frame) == ["a", "b"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        load_table(tmp_path / "empty")


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    with open_files((tmp_path,)) as files, pytest.raises(BadPicture, match="is not a file"):
        files.read("pipe.png")
