"""Picture files into arrays."""

import io
import sys
import warnings
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from .source import Source, read_bytes, source_name

MAX_MEGAPIXELS = 120
MAX_MB = 500
_BITS, _PLANAR, _SAMPLE_FORMAT = 258, 284, 339  # TIFF tags
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "JPEG2000")
EXTENSIONS = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".jp2"}
    | {".pbm", ".pgm", ".ppm", ".pnm"}
)


def read_image(source: Source, *, palette: bool = True, page: int = 0) -> np.ndarray:
    """Read a picture, the way up that a viewer shows it.

    Parameters
    ----------
    source : path or binary file
        A PNG, JPEG, TIFF, BMP, GIF, WebP, JPEG 2000 or Netpbm file of at most 120 megapixels.
    palette : bool
        False gives a palette picture's indices, such as the labels of a segmentation, in place
        of its colours.
    page : int
        Which frame of a stack or an animation to read, from 0.

    Returns
    -------
    ndarray
        ``(rows, columns)`` for grey, ``(rows, columns, 3)`` for colour (palette and CMYK too), and
        ``(rows, columns, 4)`` for anything with transparency. Samples of 16 or 32 bits keep their
        type and values; all others become ``uint8``.

    Examples
    --------
    >>> file = io.BytesIO()
    >>> Image.fromarray(np.array([[0, 40000]], np.uint16)).save(file, "PNG")
    >>> read_image(file)
    array([[    0, 40000]], dtype=uint16)
    """
    name, data = source_name(source), read_bytes(source, MAX_MB)
    too_large = f"{name} has more than the limit of {MAX_MEGAPIXELS} megapixels. Shrink or crop it."
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data), formats=FORMATS)
            image.seek(page)
            if image.width * image.height > MAX_MEGAPIXELS * 10**6:
                raise Image.DecompressionBombError
            return _pixels(image, data, palette)
    except EOFError:
        raise ValueError(f"{name} has no page {page}. Pages count from 0.") from None
    except Image.DecompressionBombError:
        raise ValueError(too_large) from None
    except Image.UnidentifiedImageError:
        raise ValueError(
            f"{name} is not a picture in a known format. Save it as PNG, JPEG, or TIFF of at most "
            "32 bits."
        ) from None
    except NotImplementedError as error:
        raise ValueError(f"{name} {error}. Save it as PNG or as an interleaved TIFF.") from None
    except Exception as error:  # Pillow's decoders raise a dozen types on a damaged file.
        raise ValueError(f"{name} is damaged ({error}). Save or copy it again.") from error


def _pixels(image: Any, data: bytes, palette: bool) -> np.ndarray:
    layout, page = _layout(image.tile[0]) if image.tile else "", image.tell()
    tags = getattr(image, "tag_v2", {})
    if tags.get(_PLANAR) == 2 and image.mode.startswith("RGB") and tags[_BITS][0] > 8:
        raise NotImplementedError("keeps its 16-bit colours in separate planes")
    if layout == "LA;16B":
        return _decode_as(data, "RGBA", page).view(">u2").astype(np.uint16)[..., [0, 0, 0, 1]]
    if layout.startswith(("RGB;16", "RGBA;16", "RGBX;16")) and layout[-1] in "BLN":
        # Pillow keeps the high byte of 16-bit colour. The other byte order yields the low one.
        big = layout[-1] == "B" or (layout[-1] == "N" and sys.byteorder == "big")
        low = _decode_as(data, layout[:-1] + ("L" if big else "B"), page)
        return _decode_as(data, layout, page).astype(np.uint16) << 8 | low
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        return np.array(image).astype(np.uint16, copy=False)
    signed = tags.get(_SAMPLE_FORMAT, (1,))[0] == 2
    if tags and (image.mode == "I" or (image.mode == "L" and signed)):
        return np.array(image).astype(f"{'i' if signed else 'u'}{tags[_BITS][0] // 8}")
    if image.mode in ("I", "F") or (image.mode == "P" and not palette):
        return np.array(image)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return np.array(image if image.mode == mode else image.convert(mode))


def _layout(tile: Any) -> str:
    """Pillow's name for the order of the bytes in a tile, its "raw mode"."""
    return str(tile[3][0] if isinstance(tile[3], tuple) and tile[3] else tile[3])


def _decode_as(data: bytes, layout: str, page: int) -> np.ndarray:
    image: Any = Image.open(io.BytesIO(data), formats=FORMATS)
    image.seek(page)
    for i, tile in enumerate(image.tile):
        args = (layout, *tile[3][1:]) if isinstance(tile[3], tuple) else layout
        image.tile[i] = tile._replace(args=args) if hasattr(tile, "args") else (*tile[:3], args)
    ImageOps.exif_transpose(image, in_place=True)
    return np.array(image)
