"""An extract to street types without GeoTopo: the script that a capable user would write.

    python -m benchmarks.rivals.osm_rival EXTRACT OUTPUT

pyrosm reads, shapely's tree takes the measures of each street, and scikit-learn clusters them. Frontage
and land are read at GeoTopo's spacing; venues are counted as the crow flies, which is less work.
"""

import sys
import warnings
from collections.abc import Iterable

import geopandas
import numpy as np
import pandas as pd
import pyrosm
import shapely
from scipy.spatial import KDTree
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

from geotopo_core.defaults.frontage import LAND_OFFSETS_M, REACH_M, SPACING_M
from geotopo_core.defaults.osm import LAND_TAGS, PLACE_GROUPS, PLACE_KEYS, ROAD_CLASSES

VENUES_WITHIN_M = 100
N_TYPES = 10


def read(path: str) -> list[geopandas.GeoDataFrame]:
    """Streets, places, buildings and land, with no more tags than are used."""
    pyrosm.OSM.clear_cache()
    extract = pyrosm.OSM(path, keep_metadata=False, progress=False)

    def features(wanted: dict, *fields: str, nodes: bool = False) -> geopandas.GeoDataFrame:
        return extract.get_data_by_custom_criteria(
            wanted, tags_as_columns=[*wanted, *fields], keep_nodes=nodes, keep_other_tags=False
        )

    return [
        features({"highway": list(ROAD_CLASSES)}, "name"),
        features(dict.fromkeys(PLACE_KEYS, True), nodes=True),
        features({"building": True}, "height"),
        features({key: values == ("*",) or list(values) for key, values in LAND_TAGS.items()}),
    ]


def measures(*layers: geopandas.GeoDataFrame) -> pd.DataFrame:
    streets, places, buildings, land = layers
    counts = np.ceil(streets.length.to_numpy() / SPACING_M).astype(int).clip(1)
    street = np.repeat(np.arange(len(streets)), counts)
    along = (pd.Series(street).groupby(street).cumcount().to_numpy() + 0.5) / counts[street]
    lines = streets.geometry.to_numpy()[street]
    here, ahead = (
        shapely.get_coordinates(shapely.line_interpolate_point(lines, at, normalized=True))
        for at in (along, along + 1e-4)
    )
    step = ahead - here
    normal = step[:, ::-1] * [1, -1] / np.hypot(*step.T).clip(1e-12)[:, None]
    street, here, normal = np.tile(street, 2), np.vstack([here, here]), np.vstack([normal, -normal])

    rays = shapely.linestrings(np.stack([here, here + REACH_M * normal], axis=1))
    ray, building = buildings.sindex.query(rays, predicate="intersects")
    # To the building and not along the ray, which is near enough and much the quicker.
    distance = shapely.distance(shapely.points(here[ray]), buildings.geometry.to_numpy()[building])
    hits = pd.DataFrame(
        {
            "width": distance,
            "size": np.log1p(buildings.area.to_numpy())[building],
            "height": pd.to_numeric(buildings["height"], errors="coerce").to_numpy()[building],
        },
        ray,
    ).sort_values("width")
    frontage = hits[~hits.index.duplicated()].reindex(range(len(rays)))
    frontage["built"] = frontage["width"].notna()

    probes = shapely.points(np.vstack([here + offset * normal for offset in LAND_OFFSETS_M]))
    area, probe = shapely.STRtree(probes).query(land.geometry, "contains")
    found = pd.DataFrame(
        {"street": street[probe % len(street)], "use": first_tag(land, LAND_TAGS).array[area]}
    )
    uses = found.value_counts().unstack().reindex(range(len(streets)))

    middles = shapely.get_coordinates(streets.interpolate(0.5, normalized=True))
    groups = first_tag(places, PLACE_KEYS).map(PLACE_GROUPS).fillna("other")
    venues = {
        group: KDTree(shapely.get_coordinates(own.centroid)).query_ball_point(
            middles, VENUES_WITHIN_M, return_length=True, workers=-1
        )
        for group, own in places.groupby(groups)
    }
    parts = frontage.groupby(street).mean(), uses.div(counts, axis=0), np.log1p(pd.DataFrame(venues))
    return pd.concat(parts, axis=1).fillna(0)


def first_tag(layer: geopandas.GeoDataFrame, keys: Iterable[str]) -> pd.Series:
    tags = [f"{key}=" + layer[key].dropna().astype(str) for key in keys if key in layer]
    return pd.concat(tags).groupby(level=0).first().reindex(layer.index)


def main() -> None:
    warnings.simplefilter("ignore")
    layers = read(sys.argv[1])
    layers[0] = layers[0][layers[0].geom_type.str.endswith("LineString")].reset_index(drop=True)
    crs = layers[0].estimate_utm_crs()
    table = measures(*(layer.to_crs(crs) for layer in layers))
    types = KMeans(N_TYPES, random_state=0).fit_predict(scale(table.to_numpy(float)))
    layers[0].assign(type=types).to_file(sys.argv[2])


if __name__ == "__main__":
    main()
