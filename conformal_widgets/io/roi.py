"""Outlines in ImageJ's ``.roi`` files, and in the ROI Manager's ``.zip`` of them."""

import io
import zipfile
from collections.abc import Iterator
from functools import partial

import numpy as np
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from ..geometry.boundary import Boundary
from ..geometry.points import as_points
from .found import Outline

MAX_MB = 50
_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)


def read_rois(data: bytes) -> list[Outline]:
    """The outlines of the area selections in a file."""
    if not data.startswith(b"PK"):
        return list(_outlines(ImagejRoi.frombytes(data), ""))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(".roi") and "__MACOSX" not in member.filename
        ]
        if not members:
            raise ValueError(
                "This archive holds no ImageJ .roi file. Unpack it or, if it is a spreadsheet, "
                "save it as CSV."
            )
        if sum(member.file_size for member in members) > MAX_MB * 10**6:
            raise ValueError(f"It unpacks to more than the limit of {MAX_MB} MB. Split it.")
        found: list[Outline] = []
        for member in members:
            with archive.open(member) as file:
                roi = ImagejRoi.frombytes(file.read(member.file_size))
            found += _outlines(roi, member.filename[:-4])
        return found


def _outlines(roi: ImagejRoi, name: str) -> Iterator[Outline]:
    name = roi.name or name
    corner, size = complex(roi.left, roi.top), complex(roi.right - roi.left, roi.bottom - roi.top)
    if roi.subpixelrect:
        corner, size = complex(roi.xd, roi.yd), complex(roi.widthd, roi.heightd)
    if roi.multi_coordinates is not None:
        for ring in roi.coordinates(multi=True):
            yield Outline(name, as_points(ring))
    elif roi.roitype == ROI_TYPE.OVAL:
        a, b, t = size.real / 2, size.imag / 2, np.arange(256) * np.pi / 128
        points = corner + size / 2 + a * np.cos(t) + 1j * b * np.sin(t)
        yield Outline(name, points, partial(Boundary.ellipse, a, b, corner + size / 2))
    elif roi.roitype == ROI_TYPE.RECT and roi.subtype not in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE):
        z = corner + np.array([0, size.real, size, 1j * size.imag])
        radius = min(roi.rounded_rect_arc_size, size.real, size.imag) / 2
        along = radius * 1j ** np.arange(4)
        ends = np.column_stack([z + along, np.roll(z, -1) - along]).ravel()
        rounded = partial(Boundary.polygon, ends, [0, np.tan(np.pi / 8)] * 4)
        yield Outline(name, z, rounded if radius > 0 else None)
    elif roi.roitype in _AREAS:
        z = as_points(roi.coordinates())
        is_curve = roi.options & ROI_OPTIONS.SPLINE_FIT or roi.subtype == ROI_SUBTYPE.ELLIPSE
        yield Outline(name, z, partial(Boundary.from_points, z) if is_curve else None)
