import io
import json
import zipfile

import numpy as np
import pytest

from geotopo_core.errors import GeoTopoError
from geotopo_core.io import model_file
from geotopo_core.io.model_file import VERSION, read_model, write_model

META = {"words": ["café", "東京"], "alpha": 0.1}
ARRAYS = {
    "text/counts": np.asfortranarray(np.arange(12, dtype=np.int32).reshape(3, 4)),
    "weights": np.random.default_rng(0).random(500, np.float32),
    "zeros": np.zeros(100_000),
    "none": np.empty((0, 2)),
    "one": np.array(2.5),
}
MANIFEST = {"format": "geotopo-model", "version": 1, "kind": "street_types", "arrays": ["a"], "meta": {}}


@pytest.fixture
def saved(tmp_path):
    write_model(tmp_path / "city.geotopo", "street_types", META, ARRAYS)
    return tmp_path / "city.geotopo"


def forged(path, array=b"", **changes):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(MANIFEST | changes))
        archive.writestr("a.npy", array)
    return path


def test_a_model_comes_back_the_same_and_always_has_the_same_bytes(saved, tmp_path):
    kind, meta, arrays = read_model(saved, "street_types")
    assert (kind, meta) == ("street_types", META)
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)
    write_model(tmp_path / "again.geotopo", kind, meta, arrays)
    assert (tmp_path / "again.geotopo").read_bytes() == saved.read_bytes()
    assert saved.stat().st_size < 10_000


def test_a_cut_or_a_changed_byte_never_gives_another_model(saved):
    whole = saved.read_bytes()
    for size in range(2, len(whole), 97):
        saved.write_bytes(whole[:size])
        with pytest.raises(GeoTopoError, match="truncated or damaged"):
            read_model(saved)
    for at in range(0, len(whole), 7):
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            _, meta, arrays = read_model(saved)
        except GeoTopoError:
            continue
        assert meta == META
        assert all(np.array_equal(arrays[name], array) for name, array in ARRAYS.items())


def test_foreign_newer_missing_and_the_other_kind(saved, tmp_path):
    (tmp_path / "text").write_text("hello")
    np.savez(tmp_path / "other.npz", a=[1])
    for path, message in [
        (tmp_path / "text", "not a GeoTopo model"),
        (tmp_path / "other.npz", "not a GeoTopo model"),
        (forged(tmp_path / "foreign", format="other"), "not a GeoTopo model"),
        (forged(tmp_path / "newer", version=VERSION + 1), "newer GeoTopo"),
        (tmp_path / "missing", "Could not open"),
        (saved, "is a model of street types. Choose a photo locator"),
    ]:
        with pytest.raises(GeoTopoError, match=message):
            read_model(path, "photo_locator")


def test_objects_false_sizes_and_other_files_are_not_read(tmp_path):
    objects, huge = io.BytesIO(), io.BytesIO()
    np.save(objects, np.array([{}]), allow_pickle=True)
    np.lib.format.write_array_header_1_0(huge, {"descr": "<f8", "fortran_order": False, "shape": (2**40,)})
    np.save(tmp_path / "beside.npy", [1])
    for path in (
        forged(tmp_path / "objects", objects.getvalue()),
        forged(tmp_path / "huge", huge.getvalue()),
        forged(tmp_path / "outside", arrays=[str(tmp_path / "beside")]),
    ):
        with pytest.raises(GeoTopoError, match="damaged"):
            read_model(path)


def test_the_size_limit_holds_for_unpacked_bytes(saved, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 100_000)
    with pytest.raises(GeoTopoError, match="the limit is"):
        read_model(saved)
    with pytest.raises(GeoTopoError, match="the limit is"):
        write_model(saved, "street_types", META, ARRAYS)
