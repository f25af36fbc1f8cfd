import numpy as np
import pytest

import conformal_widgets as cw


def distance(n, center=None):
    y, x = np.ogrid[:n, :n]
    return np.abs(x + 1j * y - (center or n * (0.5 + 0.5j) + 0.3))


DISC = distance(100) < 35


@pytest.mark.parametrize("n", [32, 300, 4000])
def test_a_disc_is_traced_without_a_staircase(n):
    mask = distance(n) < 0.4 * n
    b = cw.Boundary.from_mask(mask)
    assert np.abs(np.abs(b.polyline - n * (0.5 + 0.5j) - 0.3) - 0.4 * n).max() < 0.3
    assert b.area == pytest.approx(mask.sum(), rel=0.005)


def test_soft_edges_place_the_outline_more_finely():
    b = cw.Boundary.from_mask((255 * np.clip(20.5 - distance(60), 0, 1)).astype(np.uint8))
    assert np.abs(np.abs(b.polyline - 30.3 - 30j) - 20).max() < 0.06


@pytest.mark.parametrize(
    ("mask", "options"),
    [
        (255 * DISC.astype(np.uint8), {}),
        (255 * (~DISC).astype(np.uint8), {}),
        (DISC.astype(float), {}),
        (np.dstack([255 * DISC] * 3), {}),
        (np.dstack([np.random.default_rng(0).integers(0, 255, (100, 100, 3)), 255 * DISC]), {}),
        (7 * DISC + 3 * (distance(100, 5 + 5j) < 9), {"label": 7}),
        (DISC & (distance(100) > 1) | (distance(100, 5 + 5j) < 3), {}),
        (DISC & (distance(100) > 12), {"holes": "fill"}),
        (DISC | (distance(100, 10 + 10j) < 12), {"pieces": "largest"}),
    ],
)
def test_every_kind_of_mask_gives_the_same_outline(mask, options):
    expected = cw.Boundary.from_mask(DISC)
    b = cw.Boundary.from_mask(mask, **options)
    assert (b.area, b.centroid) == pytest.approx((expected.area, expected.centroid), rel=1e-4)


@pytest.mark.parametrize("mask", [distance(80, 1e-9) < 60, np.ones((40, 60), bool)])
def test_the_frame_may_cut_the_object(mask):
    b = cw.Boundary.from_mask(mask)
    assert b.area == pytest.approx(mask.sum(), rel=0.005)
    assert b.bounds[0] == pytest.approx(-0.5, abs=0.8)


def test_a_thread_one_pixel_wide_is_followed():
    mask = distance(100, 30 + 30j) < 20
    mask[np.arange(30, 80), np.arange(30, 80)] = True
    assert cw.Boundary.from_mask(mask).contains(77 + 77j)


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (DISC & (distance(100) > 12), r"hole of 4\d\d px at \(50, 50\).*holes='fill'"),
        (DISC | (distance(100, 10 + 10j) < 12), "2 separate pieces.*pieces='largest'"),
        (7 * DISC + 3 * (distance(100, 5 + 5j) < 9), r"0, 3, 7.*label="),
        (cw.datasets.photo(), "several values"),
        (np.zeros((9, 9)), "empty"),
        (np.eye(2, dtype=bool), "too few"),
        (np.full((9, 9), np.nan), "NaN"),
        (np.ones(9), "2-D"),
    ],
)
def test_an_unclear_mask_names_what_settles_it(mask, message):
    with pytest.raises(ValueError, match=message):
        cw.Boundary.from_mask(mask)
