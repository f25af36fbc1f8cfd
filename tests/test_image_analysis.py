"""The paper's section 4: distance transform, point density and zero-crossings."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree
from shapes import letter

import conformal_widgets as cw

PHOTO = cw.datasets.photo()
OVAL = cw.disk_map(cw.Boundary.ellipse(130, 170, 260 + 230j), 240 + 260j)


def test_distance_is_to_the_nearest_pixel_outside():
    mask = letter("G", height=40) > 0
    outside, every = np.argwhere(~mask), np.argwhere(np.ones_like(mask))
    expected = KDTree(outside).query(every)[0].reshape(mask.shape)
    assert np.allclose(cw.distance_transform(mask), expected)
    assert np.allclose(cw.distance_transform(255 * mask.astype(np.uint8)), expected)
    assert np.allclose(cw.distance_transform(np.where(mask, 7, 2), label=7), expected)
    assert not cw.distance_transform(np.zeros((4, 4), bool)).any()


def test_area_distortion_and_density_match_a_mobius_map():
    a = 0.5
    f = cw.disk_map(cw.Boundary.ellipse(3, 3), 3 * a)
    w = f.target.frame(128).points
    exact = (np.abs(1 + a * w) ** 2 / (1 - a * a)) ** 2
    assert np.allclose(cw.area_distortion(f, 128)[abs(w) < 0.85], exact[abs(w) < 0.85], rtol=0.03)
    z, w = cw.point_density(f, 2000)
    assert len(z) == pytest.approx(2000, rel=0.1)
    assert np.allclose(w, (z / 3 - a) / (1 - a * z / 3))


def test_a_phase_portrait_turns_red_green_blue():
    colors = cw.phase_portrait(np.r_[np.exp(2j * np.pi * np.arange(3) / 3), np.nan])
    assert list(colors[:3].argmax(axis=1)) == [0, 1, 2] and np.isnan(colors[3]).all()


@pytest.mark.parametrize("sigma", [1, 2, 5])
@pytest.mark.parametrize("image", [PHOTO, PHOTO[::-1, :, 1] / 255, cw.datasets.faces().images[0]])
def test_signs_agree_on_photographs_unless_the_warp_is_not_conformal(image, sigma):
    rows, columns = image.shape[:2]
    corners = np.array([1 + 1j, 9 + 2j, 6 + 5j, 8 + 9j, 2 + 8j]) / 10
    f = cw.disk_map(cw.Boundary.from_points(corners.real * columns + 1j * corners.imag * rows))
    assert cw.compare_zero_crossings(image, f, sigma).agreement > 0.99
    assert cw.compare_zero_crossings(image, f, sigma, conformal=False).agreement < 0.95


def test_the_discs_laplacian_comes_from_the_warped_picture_and_obeys_theorem_1():
    result = cw.compare_zero_crossings(PHOTO, OVAL, 4, size=400)
    known = np.isfinite(result.disk_laplacian)
    assert np.allclose(
        (ndimage.laplace(result.warped) * 200**2)[known], result.disk_laplacian[known]
    )
    stretch = np.abs(OVAL.derivative(OVAL.inverse(OVAL.target.frame(400).points[known])))
    before = result.picture_laplacian[known]
    assert np.std(result.disk_laplacian[known] * stretch**2 - before) < 0.02 * np.std(before)


def test_the_crossings_of_a_gaussian_spot_are_a_known_circle():
    rows, columns = np.indices(PHOTO.shape[:2])
    spot = np.exp(-((columns - 280) ** 2 + (rows - 200) ** 2) / (2 * 20**2))
    result = cw.compare_zero_crossings(spot, OVAL, 3)
    z, carried = result.in_picture(0.02)
    for found in z, OVAL.inverse(carried), OVAL.inverse(result.on_disk(0.02)):
        radius = np.abs(found[np.isfinite(found)] - (280 + 200j))
        assert len(radius) > 100 and np.allclose(radius, np.sqrt(2 * (20**2 + 3**2)), atol=0.05)


def test_flat_and_missing_parts_are_not_disagreements():
    image = np.zeros(PHOTO.shape[:2])
    image[200:260, 230:300], image[100:110] = 1, np.nan
    assert cw.compare_zero_crossings(image, OVAL).agreement > 0.99


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="sigma"):
        cw.compare_zero_crossings(PHOTO, OVAL, 0)
    with pytest.raises(ValueError, match="outside the picture"):
        cw.compare_zero_crossings(PHOTO[:30, :30], OVAL)
