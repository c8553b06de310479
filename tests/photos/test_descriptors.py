import numpy as np
import pytest
from PIL import Image

from geotopo_core.photos import descriptors
from geotopo_core.progress import Progress

STRIPES = np.tile(np.float32([0, 0, 0, 0, 1, 1, 1, 1]), (128, 16))


def test_gradients_fall_in_the_bin_of_their_orientation():
    for grey, orientation in (STRIPES, 0), (STRIPES.T, 8):
        cells = descriptors.gradient_histograms(grey).reshape(64, 16)
        np.testing.assert_allclose(cells, np.tile(0.5 * np.eye(16)[orientation], (64, 1)), atol=0.06)


def test_the_correlogram_tells_a_chessboard_from_two_halves():
    row, column = np.indices((128, 128))
    board, halves = (
        descriptors.correlogram(np.dstack([mask * 255] * 3)) for mask in ((row + column) % 2, row // 64)
    )
    assert not board.any()
    assert np.flatnonzero(halves).tolist() == [0, 35, 36, 71, 72, 107, 108, 143]
    assert halves[0] == pytest.approx(2 * (63 * 128 + 64 * 127) / (2 * (63 * 128 + 64 * 127) + 128))


def test_the_wavelet_packet_keeps_the_pictures_energy():
    grey = np.random.default_rng(0).random((128, 128))
    assert (descriptors.wavelet_texture(grey) ** 2).sum() * 16 * 16 == pytest.approx((grey**2).sum())
    assert np.count_nonzero(descriptors.wavelet_texture(STRIPES) > 1e-5) == 2


def test_a_broken_file_is_named_and_the_batch_goes_on(tmp_path):
    picture = Image.fromarray(np.uint8(STRIPES * 255))
    picture.save(tmp_path / "good.png")
    (tmp_path / "bad.jpg").write_text("not a picture")
    warnings = []
    paths = [tmp_path / "bad.jpg", None, tmp_path / "good.png"]
    values = descriptors.describe(paths, progress=Progress(warn=warnings.append))
    assert values.shape == (3, 1296) and np.isnan(values[:2]).all()
    np.testing.assert_allclose(values[2], descriptors.describe_picture(picture))
    assert len(warnings) == 1 and "bad.jpg" in warnings[0]
