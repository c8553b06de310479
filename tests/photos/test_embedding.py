import os
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np
import pytest
from onnx import TensorProto

import geotopo_core as gt
from tests.pictures import colour_network, logged, plain, save


@pytest.fixture
def reds(tmp_path):
    return [save(tmp_path / f"{red:02}.png", plain((red, 0, 255))) for red in range(60)]


def embed(paths, model, **options):
    lines, progress = logged()
    return gt.embed_photos(paths, network=model, progress=progress, **options), "\n".join(lines)


def test_rows_follow_the_paths_and_bad_files_are_listed(reds, colours):
    reds[5].write_bytes(reds[5].read_bytes()[:50])
    reds[7].unlink()
    vectors, log = embed(reds, colours, n_jobs=3)
    np.testing.assert_allclose(
        vectors[:, 0] * 255, [np.nan if n in (5, 7) else n for n in range(60)], atol=1e-3
    )
    assert f"{reds[5]}: truncated or damaged." in log
    assert f"{reds[7]}: file not found." in log


def test_a_folder_and_nothing(tmp_path, reds, colours):
    np.testing.assert_array_equal(embed(tmp_path, colours)[0], embed(reds, colours)[0])
    assert embed([], colours)[0].shape == (0, 3)


def test_a_cancelled_run_goes_on_where_it_stopped(reds, colours):
    def cancel(fraction):
        if fraction > 0.5:
            raise gt.Cancelled

    with pytest.raises(gt.Cancelled):
        gt.embed_photos(reds, network=colours, n_jobs=1, progress=gt.Progress(cancel))
    vectors, log = embed(reds, colours)
    assert 28 <= int(log.partition(" from the cache")[0].split()[-1]) < 60
    np.testing.assert_array_equal(vectors, embed(reds, colours, cache=False)[0])
    assert "60 from the cache." in embed(reds, colours)[1]


def test_a_changed_file_is_noticed_even_with_the_same_size_and_time(tmp_path, colours):
    path = save(tmp_path / "a.tif", plain("red"))
    before = path.stat()
    embed(path, colours)
    os.utime(save(path, plain("blue")), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert embed(path, colours)[0].tolist() == [[0, 0, 1]]


def test_a_changed_network_or_preparation_is_noticed(tmp_path, colours):
    path = save(tmp_path / "a.png", plain("red"))
    for gain in (1, 2, 3):
        apart = {"save_as_external_data": True, "size_threshold": 0, "location": "weights"}
        colours.file.with_name("weights").unlink(missing_ok=True)
        colour_network(colours.file, gain, **apart)
        assert embed(path, colours)[0][0, 0] == gain
    assert embed(path, replace(colours, std=(0.5, 1, 1)))[0][0, 0] == 6


def test_a_damaged_cache_costs_only_time(reds, colours, cache_folder):
    vectors, _ = embed(reds, colours)
    (database,) = cache_folder.iterdir()
    database.write_bytes(b"rubbish" * 999)
    again, log = embed(reds, colours)
    np.testing.assert_array_equal(again, vectors)
    assert "not kept" in log
    embed(reds, colours)
    assert "60 from the cache" in embed(reds, colours)[1]


@pytest.mark.parametrize(
    ("shape", "kind", "white"),
    [
        ((4, 3, 6, 9), TensorProto.FLOAT, 1),
        (("n", 3, "h", "w"), TensorProto.FLOAT16, 1),
        ((1, 6, 9, 3), TensorProto.UINT8, 255),
    ],
)
def test_own_networks_of_every_layout(reds, colours, shape, kind, white):
    colour_network(colours.file, shape=shape, kind=kind)
    vectors, _ = embed(reds[:6], colours)
    np.testing.assert_allclose(vectors * 255 / white, [[red, 0, 255] for red in range(6)], atol=0.01)


def test_what_is_no_image_model_is_refused(reds, colours):
    colour_network(colours.file, shape=("n", 5))
    with pytest.raises(gt.GeoTopoError, match="batch of RGB pictures"):
        embed(reds, colours)
    colours.file.write_text("<html>")
    with pytest.raises(gt.GeoTopoError, match="not an ONNX image model"):
        embed(reds, colours)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"precision": "int4"}, "precision must"), ({"precision": "int8", "device": "gpu"}, "CPU only")],
)
def test_wrong_settings(reds, options, message):
    with pytest.raises(gt.GeoTopoError, match=message):
        gt.embed_photos(reds, **options)


def test_a_worker_that_cannot_see_the_photos_stops_the_run(reds, colours):
    class Unmounted(ThreadPoolExecutor):
        def submit(self, call, shared):
            hidden = reds[0].rename(reds[0].with_suffix(".hidden"))
            wait([future := super().submit(call, shared)])
            hidden.rename(reds[0])
            return future

    with pytest.raises(gt.GeoTopoError, match="A worker cannot see"):
        embed(reds, colours, executor=Unmounted(1))
