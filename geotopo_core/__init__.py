"""GeoTopo: street types from geotagged text, venues and photos, and locations for photos.

Names load on first use, so that QGIS can list the algorithms before numba is installed.
"""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "errors": ["Cancelled", "GeoTopoError"],
    "layer": ["Layer", "LayerLike"],
    "progress": ["Progress"],
    "files.layers": ["read_layer", "write_layer"],
    "spatial.assignment": ["Pairs", "assign"],
    "photos.embedder": ["Embedder"],
    "photos.vectors": ["photo_vectors"],
    "photos.embedding": ["embed_photos"],
    "words.text": ["Text"],
    "words.categories": ["Categories"],
    "words.photos": ["Photos"],
    "words.table": ["StreetWords"],
    "street_types.lda.wmlda": ["WMLDA"],
    "street_types.guides": ["Guide"],
    "locator.estimator": ["PhotoLocator"],
    "locator.guess": ["Guess"],
    "workflows.streets.assign": ["assign_to_streets"],
    "workflows.answers.events": ["Events"],
    "workflows.photos.belief_words": ["NetworkWords"],
    "workflows.streets.from_osm": ["read_osm", "streets_from_osm"],
    "osm.town": ["Town"],
    "workflows.streets.discover": ["discover", "fit_street_types"],
    "workflows.streets.apply": ["apply_street_types", "street_words"],
    "lining.polygons": ["Buildings", "Land"],
    "workflows.streets.result": ["Result"],
    "workflows.streets.typed_streets": ["rename_street_types", "style_street_types"],
    "workflows.load": ["load"],
    "workflows.photos.describe": ["describe_photos"],
    "workflows.evaluate.compare_models": ["compare_models"],
    "workflows.answers.answer": ["Answer"],
    "workflows.answers.profile": ["street_profile"],
    "workflows.answers.similar": ["similar_streets"],
    "workflows.answers.corridors": ["corridors"],
    "workflows.answers.changes": ["compare_types"],
    "workflows.answers.route": ["route"],
    "workflows.answers.compare_with_plan": ["compare_with_plan"],
    "workflows.answers.predict_outcome": ["predict_outcome"],
    "workflows.photos.export": ["export_locations"],
    "workflows.photos.locate": ["locate_photos", "train_locator"],
    "workflows.evaluate.compare_locators": ["evaluate_locator"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return _version()
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def _version() -> str:
    from configparser import ConfigParser
    from importlib.metadata import version
    from pathlib import Path

    # Inside the plugin the library is not an installed distribution.
    plugin = ConfigParser(interpolation=None)
    plugin.read(Path(__file__).parent.parent / "metadata.txt", encoding="utf-8")
    return plugin.get("general", "version", fallback=None) or version("geotopo")
