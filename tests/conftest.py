"""What all tests share."""

from importlib.util import find_spec

import pytest


def pytest_ignore_collect(collection_path, config):
    has_qgis = find_spec("qgis") and any("pytest_qgis" in str(p) for p in config.pluginmanager.get_plugins())
    return True if collection_path == config.rootpath / "tests" / "plugin" and not has_qgis else None


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's own cache, or reaches the public Overpass server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GEOTOPO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GEOTOPO_OVERPASS", "none in tests")
        yield
