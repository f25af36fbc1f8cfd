import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from shapes import cell

import conformal_widgets as cw

MASKS, IMAGES = zip(*(cell(k, 20 + 2 * k, angle=k) for k in range(6)), strict=True)


@pytest.fixture(scope="module")
def plain():
    return cw.average_shapes(MASKS, IMAGES, size=48)


@pytest.mark.parametrize("round_ends", [False, True])
def test_a_turned_and_scaled_copy_gives_the_same_disc_picture(round_ends):
    copies = [cell(3, r, a, round_ends) for r, a in [(40, 0), (55, 1), (70, 2.9), (33, -2)]]
    stack = cw.average_shapes(*zip(*copies, strict=True), size=48).stack
    assert np.nanmax(np.abs(stack - stack[0])) < 0.04


def test_a_round_shape_is_turned_by_its_picture():
    z = np.arange(90) + 1j * np.arange(90)[:, None] - 45 - 45j
    images = [np.exp(-(np.abs(z - 15 * turn) ** 2) / 200) for turn in (1, 1j, np.exp(4j))]
    assert np.nanmax(cw.average_shapes([np.abs(z) < 40] * 3, images, size=32).spread) < 0.02


def test_mean_spread_and_weights_are_those_of_the_stack(plain):
    np.testing.assert_allclose(plain.mean, plain.stack.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(plain.spread, plain.stack.std(axis=0), atol=1e-12)
    np.testing.assert_allclose(
        np.nansum(plain.weights, (1, 2)), [m.sum() for m in MASKS], rtol=0.03
    )
    share = plain.weights / np.array([plain.map(k).boundary.area for k in range(6)])[:, None, None]
    weighted = cw.average_shapes(MASKS, IMAGES, size=48, weighted=True)
    np.testing.assert_allclose(
        weighted.mean, (share * plain.stack).sum(0) / share.sum(0), atol=1e-6
    )


def test_streams_need_no_stack(plain):
    lean = cw.average_shapes(iter(MASKS), iter(IMAGES), size=48, keep=False)
    assert lean.stack is None
    np.testing.assert_array_equal([lean.mean, lean.spread], [plain.mean, plain.spread])


def test_the_mean_is_drawn_back_into_any_shape(plain):
    drawn = plain.draw(2)
    assert (np.isfinite(drawn) != MASKS[2]).mean() < 0.005
    assert np.nanmax(np.abs(drawn - IMAGES[2])) < 0.15
    mask, image = cell(99, 50, 2)
    assert np.nanmax(np.abs(plain.draw(mask) - image)) < 0.15


def test_landmarks_overrule_the_rule():
    x = np.indices(MASKS[0].shape)[1]
    result = cw.average_shapes(MASKS[:1], x + 0.0, centers=[(38, 35)], toward=[(38, 45)], size=31)
    f = result.map(0)
    assert result.mean[15, 15] == pytest.approx(38, abs=0.01)
    assert np.angle(f(38 + 45j)) == pytest.approx(0, abs=1e-5)


def test_a_label_image_names_its_shapes_and_a_failure_costs_no_other():
    labels, image = np.zeros((100, 260), int), np.zeros((100, 260))
    for k, (label, left) in enumerate([(4, 0), (10**9, 150)]):
        window = np.s_[: len(MASKS[k]), left : left + len(MASKS[k])]
        labels[window], image[window] = label * MASKS[k], IMAGES[k]
    labels[90:92, 100:102] = 7
    result = cw.average_shapes(labels, image, size=48)
    assert result.names == [4, 10**9]
    assert list(result.failures) == [7] and "7: The object's area is 4 px" in repr(result)
    assert np.nanmax(np.abs(result.draw(10**9) - image)) < 0.15


def test_folders_are_paired_by_name(tmp_path, plain):
    for k in range(6):
        Image.fromarray(MASKS[k]).save(tmp_path / f"c{k}_MASK.png")
        Image.fromarray(IMAGES[k].astype(np.float32)).save(tmp_path / f"C{k}_gfp.TIF")
    (tmp_path / "broken_mask.png").write_text("not a picture")
    (tmp_path / "broken_gfp.png").write_text("not a picture")
    Image.fromarray(MASKS[0]).save(tmp_path / "lonely_mask.png")
    masks, images = cw.read_folder(tmp_path, "*_mask"), cw.read_folder(tmp_path, "*_gfp")
    result = cw.average_shapes(masks, images, size=48)
    assert set(result.failures) == {"broken", "lonely"}
    np.testing.assert_allclose(result.mean, plain.mean, atol=1e-5)
    with pytest.raises(ValueError, match="no picture"):
        cw.read_folder(tmp_path, "*_dapi")


def test_nothing_outside_a_shape_bleeds_into_its_rim():
    mean = cw.average_shapes(MASKS[:1], [np.where(MASKS[0], 1000, 30000)], size=24).mean
    assert np.nanmin(mean) == np.nanmax(mean) == 1000
    assert (np.isfinite(mean) == (np.abs(cw.maps.domains.Ring().frame(24).points) <= 1)).all()


def test_fields_of_labels_are_named_by_field_and_label():
    field = np.hstack([MASKS[0], 5 * MASKS[0]]).astype(np.uint16)
    result = cw.average_shapes({"a": field}, {"a": np.hstack([IMAGES[0]] * 2)}, size=24)
    assert result.names == [("a", 1), ("a", 5)]
    assert np.nanmax(result.spread) < 1e-3
    assert np.isfinite(result.draw(("a", 5), crop=True)).mean() > 0.6


def test_a_cut_shape_or_another_bit_depth_fails_but_a_tight_crop_does_not():
    mask, image = MASKS[0], (255 * IMAGES[0]).astype(np.uint8)
    (box,) = ndimage.find_objects(mask.astype(int))
    masks = {"tight": mask[box], "cut": mask[:, 30:], "deep": mask}
    images = {"tight": image[box], "cut": image[:, 30:], "deep": image.astype(np.uint16)}
    failures = cw.average_shapes(masks, images, size=24).failures
    assert list(failures) == ["cut", "deep"]
    assert "keep_cut" in failures["cut"] and "16+ bits" in failures["deep"]
    assert "cut" in cw.average_shapes(masks, images, size=24, keep_cut=True).names


def test_a_page_of_each_stack_can_be_chosen(tmp_path):
    pages = [Image.fromarray(np.full((3, 3), level, np.uint16)) for level in (300, 700)]
    for name in ("s10", "s2"):
        pages[0].save(tmp_path / f"{name}.tif", save_all=True, append_images=pages[1:])
    second = cw.read_folder(tmp_path, page=1)
    assert list(second) == ["s2", "s10"] and (second["s2"] == 700).all()
    with pytest.raises(ValueError, match="no page 2"):
        cw.read_image(tmp_path / "s2.tif", page=2)


@pytest.mark.parametrize("kind", ["threads", "processes", "dask"])
def test_any_executor_gives_the_same_result(kind, plain):
    if kind == "dask":
        distributed = pytest.importorskip("distributed")
        options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
        pool = distributed.Client(host="127.0.0.1", **options)
    elif kind == "threads":
        pool = ThreadPoolExecutor(2)
    else:
        pool = ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))
    with pool:
        executor = pool.get_executor() if kind == "dask" else pool
        result = cw.average_shapes(MASKS, IMAGES, size=48, executor=executor)
    np.testing.assert_allclose(result.stack, plain.stack, atol=1e-9)
    np.testing.assert_allclose(result.mean, plain.mean, atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((MASKS, IMAGES[:2]), "6 shapes but 2 images"),
        ((MASKS[0], IMAGES[0]), "label image"),
        (("folder", IMAGES), "read_folder"),
        (([], []), "There were none"),
        ((MASKS[:1], IMAGES[1:2]), "0: The mask has shape"),
        ((IMAGES[:1], MASKS[:1]), "looks like a picture"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cw.average_shapes(*arguments)
