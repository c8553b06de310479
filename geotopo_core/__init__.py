"""GeoTopo: street types from geotagged text, venues and photos, and locations for photos.

Names load on first use, so that QGIS can list the algorithms before numba is installed.
"""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "errors": ["Cancelled", "GeoTopoError"],
    "io.layer": ["Layer", "LayerLike"],
    "progress": ["Progress"],
    "io.layers": ["read_layer", "write_layer"],
    "network.search": ["Pairs"],
    "network.assignment": ["assign", "assign_to_streets"],
    "photos.embedder": ["Embedder"],
    "features.words.text": ["Text"],
    "features.words.categories": ["Categories"],
    "features.venues": ["category_table"],
    "features.words.photos": ["Photos"],
    "features.words.table": ["StreetWords"],
    "street_types.lda.wmlda": ["WMLDA"],
    "street_types.guides": ["Guide"],
    "locator.estimator": ["PhotoLocator"],
    "locator.guess": ["Guess"],
    "analysis.events": ["Events"],
    "locator.ghbdbn.street_words": ["NetworkWords"],
    "osm.from_osm": ["read_osm", "streets_from_osm"],
    "osm.town": ["Town"],
    "street_types.discover": ["apply_street_types", "discover", "fit_street_types"],
    "street_types.loading": ["street_words"],
    "features.polygons": ["Buildings", "Land"],
    "street_types.result": ["Result"],
    "street_types.saved_layers": ["rename_street_types", "rename_themes", "style_street_types"],
    "io.model_file": ["load"],
    "photos.describe": ["describe_photos", "embed_photos", "photo_vectors"],
    "evaluation.compare_models": ["compare_models"],
    "analysis.answer": ["Answer"],
    "analysis.profile": ["street_profile"],
    "analysis.find_streets": ["find_streets"],
    "analysis.similar": ["similar_streets"],
    "analysis.high_streets": ["high_streets"],
    "analysis.districts": ["district_summary"],
    "analysis.streets_to_check": ["streets_to_check"],
    "analysis.corridors": ["corridors"],
    "analysis.changes": ["compare_types"],
    "analysis.route": ["route"],
    "analysis.footfall": ["estimate_footfall", "compare_footfall"],
    "analysis.access": ["walking_access"],
    "analysis.compare_with_plan": ["compare_with_plan"],
    "analysis.predict_outcome": ["predict_outcome"],
    "locator.export": ["export_locations"],
    "locator.locate": ["locate_photos", "train_locator"],
    "evaluation.compare_locators": ["evaluate_locator"],
}
# What the QGIS plugin needs besides. These may change between releases, so `dir` and the manual omit them.
_FOR_THE_PLUGIN = {
    "data": ["TOWN"],
    "geodesy.ground": ["window_in"],
    "io.addresses": ["Address"],
    "io.atomic": ["atomic_path", "check_output", "hidden_draft", "unwritable"],
    "io.geopackage": ["recover_geopackage", "tables_in"],
    "io.layers": ["decode_layer", "read_file"],
    "io.tables": ["choose_fields"],
    "io.writing": ["driver_for", "encode_layer", "stage_layer"],
    "locator.estimator": ["option_names"],
    "workflows.regions": ["region_layer", "region_style"],
    "render.style.photos": ["alternatives_style", "located_style", "radii_style"],
    "osm.overpass": ["server_address"],
    "osm.places": ["as_polygons"],
    "render.land": ["land_to_draw"],
    "render.printing": ["PrintPlan", "plan_print"],
    "render.wording": ["inert", "round_distance", "today"],
    "render.style.streets": ["buildings_qml", "land_qml", "osm_land_qml", "places_qml"],
    "street_types.guides": ["guides_from"],
    "street_types.method": ["Options"],
}
_MODULE_OF = {
    name: module for module, names in [*_PUBLIC.items(), *_FOR_THE_PLUGIN.items()] for name in names
}
__all__ = sorted(name for names in _PUBLIC.values() for name in names)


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
