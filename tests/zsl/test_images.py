import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import zsl
from zsl.images import class_folders, image_files, read_image

RAMP = np.add.outer(np.arange(20) * 6, np.arange(30) * 4).astype(np.uint8)
COLOUR = np.dstack([RAMP, 255 - RAMP, RAMP // 2])


def with_palette(levels):
    image = Image.fromarray(levels)
    image.putpalette([part for level in range(256) for part in (level, 255 - level, level // 2)])
    return image


def differs(source, expected):
    return abs(np.asarray(read_image(source), int) - np.atleast_3d(expected)).max()


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("grey.png", Image.fromarray(RAMP), RAMP),
        ("palette.gif", with_palette(RAMP), COLOUR),
        ("cmyk.tif", Image.fromarray(COLOUR).convert("CMYK"), COLOUR),
        ("cmyk.jpg", Image.fromarray(COLOUR).convert("CMYK"), COLOUR),
        ("deep.png", Image.fromarray(RAMP.astype(np.uint16) * 257), RAMP),
        ("float.tif", Image.fromarray(RAMP / np.float32(255)), RAMP),
        ("ink.png", Image.fromarray(np.dstack([0 * COLOUR, RAMP])), 255 - RAMP),
    ],
)
def test_every_mode_reads_as_it_looks(tmp_path, name, image, expected):
    image.save(tmp_path / name, quality=100)
    assert differs(tmp_path / name, expected) <= 3
    assert differs(image, expected) <= 3


@pytest.mark.parametrize("array", [RAMP / 255, RAMP.astype(int), RAMP.astype(np.uint16) * 257, RAMP[..., None]])
def test_arrays_of_every_range_read_alike(array):
    assert differs(array, RAMP) == 0


def test_a_photo_taken_sideways_reads_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RAMP)).save(tmp_path / "turned.jpg", exif=exif, quality=100)
    assert differs(tmp_path / "turned.jpg", RAMP) <= 3


def test_a_large_jpeg_is_decoded_no_smaller_than_asked(tmp_path):
    Image.new("RGB", (1600, 1200)).save(tmp_path / "large.jpg")
    assert read_image(tmp_path / "large.jpg", at_least=200).size == (400, 300)


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    Image.new("1", (1, 1)).save(file := io.BytesIO(), "png")
    data = bytearray(file.getvalue())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(ValueError, match=r"huge\.png.*150,000,000 pixels"):
        read_image(tmp_path / "huge.png")


def test_a_truncated_file_is_named(tmp_path):
    Image.fromarray(COLOUR).resize((300, 200)).save(file := io.BytesIO(), "jpeg")
    (tmp_path / "half.jpg").write_bytes(file.getvalue()[:1500])
    with pytest.raises(ValueError, match=r"half\.jpg.*truncated"):
        read_image(tmp_path / "half.jpg")


@pytest.mark.parametrize(("array", "cause"), [(np.ones(9), "shaped"), (RAMP * np.nan, "NaN"), (RAMP[:0], "no pixels")])
def test_an_array_that_is_no_image_is_refused(array, cause):
    with pytest.raises(ValueError, match=cause):
        read_image(array)


def test_folders_are_sorted_and_stray_files_passed_over(tmp_path):
    names = ["b/2.JPG", "b/1.png", "b/more/3.png", "b/._1.png", "b/.DS_Store", "a/notes.txt", "__MACOSX/1.png", "0.png"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with pytest.warns(zsl.Note, match=r"0\.png"):
        classes = class_folders(tmp_path)
    assert classes == {"a": [], "b": [tmp_path / "b" / name for name in ("1.png", "2.JPG", "more/3.png")]}
    with pytest.raises(ValueError, match="not a folder"):
        image_files(tmp_path / "absent")
