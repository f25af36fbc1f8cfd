import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from conformal_widgets.io import read_image

RNG = np.random.default_rng(0)
RGB = RNG.integers(0, 256, (6, 9, 3), dtype=np.uint8)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file


def png(width, height, depth, colour_type, scanlines):
    def chunk(tag, body):
        return struct.pack(">I", len(body)) + tag + body + struct.pack(">I", zlib.crc32(tag + body))

    head = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    parts = chunk(b"IHDR", head), chunk(b"IDAT", zlib.compress(scanlines)), chunk(b"IEND", b"")
    return io.BytesIO(b"\x89PNG\r\n\x1a\n" + b"".join(parts))


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "PPM"])
def test_colour_by_path(tmp_path, kind):
    Image.fromarray(RGB).save(tmp_path / "a picture", kind)
    image = read_image(tmp_path / "a picture")
    np.testing.assert_array_equal(image, RGB, strict=True)
    assert image.flags.writeable


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_exif_rotation(kind, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image = read_image(saved(Image.fromarray(RGB), kind, exif=exif))
    np.testing.assert_array_equal(image, np.rot90(RGB, turns))


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("PNG", "u2"), ("TIFF", "u2"), ("TIFF", ">u2"), ("TIFF", "f4"), ("TIFF", "i4")],
)
def test_deep_grey(kind, dtype):
    grey = RNG.integers(0, 65536, (5, 7)).astype(dtype)
    image = read_image(saved(Image.fromarray(grey), kind))
    np.testing.assert_array_equal(image, grey.astype(dtype.lstrip(">")), strict=True)


@pytest.mark.parametrize(
    ("colour_type", "order"), [(2, [0, 1, 2]), (6, [0, 1, 2, 3]), (4, [0, 0, 0, 1])]
)
def test_sixteen_bit_colour(colour_type, order):
    deep = RNG.integers(0, 65536, (5, 7, max(order) + 1), dtype=np.uint16)
    lines = b"".join(b"\0" + row.astype(">u2").tobytes() for row in deep)
    image = read_image(png(7, 5, 16, colour_type, lines))
    np.testing.assert_array_equal(image, deep[..., order], strict=True)


def test_palette_gives_colours_or_indices():
    indexed = Image.fromarray(RGB).quantize(8)
    np.testing.assert_array_equal(read_image(saved(indexed, "PNG")), indexed.convert("RGB"))
    np.testing.assert_array_equal(read_image(saved(indexed, "PNG"), palette=False), indexed)
    alpha = read_image(saved(indexed, "PNG", transparency=2))[..., 3]
    np.testing.assert_array_equal(alpha == 0, np.array(indexed) == 2)


def test_cmyk_bilevel_and_grey_with_alpha():
    np.testing.assert_array_equal(
        read_image(saved(Image.fromarray(RGB).convert("CMYK"), "TIFF")), RGB
    )
    bits = RGB[..., 0] > 128
    np.testing.assert_array_equal(read_image(saved(Image.fromarray(bits), "PNG")), 255 * bits)
    image = read_image(saved(Image.fromarray(RGB[..., :2]), "PNG"))
    np.testing.assert_array_equal(image, RGB[..., [0, 0, 0, 1]])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"x,y\n1,2\n", "not a picture"),
        (saved(Image.fromarray(RGB), "PNG").getvalue()[:90], "damaged"),
        (png(12_000, 12_000, 8, 0, b"").getvalue(), "120 megapixels"),
        (png(90_000, 90_000, 8, 0, b"").getvalue(), "120 megapixels"),
    ],
    ids=["empty", "text", "cut", "large", "huge"],
)
def test_refusals_name_the_file(tmp_path, data, message):
    (tmp_path / "cat.png").write_bytes(data)
    with pytest.raises(ValueError, match=f"cat.png .*{message}"):
        read_image(tmp_path / "cat.png")


def test_tiff_layouts_that_pillow_would_misread():
    grey = np.array([[-3, 100]], np.int8)
    file = saved(Image.fromarray(grey.view(np.uint8)), "TIFF", tiffinfo={339: 2})
    np.testing.assert_array_equal(read_image(file), grey, strict=True)
    data = saved(Image.fromarray(RGB), "TIFF").getvalue()
    planar = struct.pack("<HHIH", 284, 3, 1, 1)
    data = data.replace(b"\x08\0" * 3, b"\x10\0" * 3).replace(planar, planar[:-2] + b"\2\0")
    with pytest.raises(ValueError, match="separate planes"):
        read_image(io.BytesIO(data))
