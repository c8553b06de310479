"""The themes' map and cards."""

from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from ...progress import Progress
from ...render.report import Basemap, Map, Place
from ...render.report.small_maps import class_maps
from ...render.style.symbology import by_theme
from ..result import Result
from .cards import read_thumbnails

# A theme's marker stands where it has most street within this distance, in metres.
_CLUSTER_M = 300.0


def theme_map(result: Result, basemap: Basemap, title: str) -> Map:
    """Return the map of the themes, with a numbered marker on the main cluster of each."""
    graph, drawn = result.graph, by_theme(result.layer(), result.theme_names)
    middles, places = graph.roads.middles[graph.main_road], []
    for number, name in enumerate(drawn.values, 1):
        rows = np.flatnonzero(drawn.numbers == number)
        clusters = cKDTree(middles[rows]).query_ball_point(middles[rows], _CLUSTER_M)
        places.append(Place(name, rows[max(clusters, key=lambda near: graph.lengths[rows[near]].sum())]))
    return Map(basemap, drawn, title, places=places, notes=result.layer().columns.get("gt_theme_words", ()))


def theme_section(result: Result, basemap: Basemap, progress: Progress) -> dict[str, Any]:
    """Return the values of street_types_themes.html: none if the result has no themes."""
    if not result.fit.themes:
        return {"theme_map": None}
    map, profiles = theme_map(result, basemap, "Themes"), {theme.name: theme for theme in result.themes}
    pictures = zip(map.symbology.values, class_maps(map, progress), strict=True)
    cards = [
        (profiles[n], picture, read_thumbnails(profiles[n].photos, progress))
        for n, picture in pictures
        if n in profiles
    ]
    return {"theme_map": map, "theme_cards": cards}
