import pytest

from geotopo_core.photos.embedder import Embedder
from tests.pictures import colour_network


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("GEOTOPO_CACHE", str(folder))
    return folder


@pytest.fixture
def colours(tmp_path_factory):
    """An embedder whose vector is red, green and blue from 0 to 1."""
    return Embedder(
        colour_network(tmp_path_factory.mktemp("net") / "colour.onnx"), mean=(0, 0, 0), std=(1, 1, 1)
    )
