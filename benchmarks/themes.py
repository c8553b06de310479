"""The themes and the search on places of well-known character, their stability, and their time.

    python -m benchmarks.themes DATA [--parts known chance halves time] [--cpu]

A known place is a disc with a phrase and some accepted words (model-labelled, in known_themes.csv). A theme
finds it if it has a quarter of the disc's street length, an accepted word among its first three, and at most
5% of the city's streets. A search reaches it if its best 2 km touch the disc.
"""

import argparse
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas as pd

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.cities import City
from geotopo_core.io.tables import located
from geotopo_core.street_types.loading import load_street_data
from geotopo_core.themes.discovery import find_themes

CITIES = ("san_francisco", "dresden", "tokyo", "amsterdam")


def items_of(city: City) -> list[Any]:
    """The city's venues, and its texts or photo tags, in memory."""
    layers: list[Any] = [gt.Categories(city.town.places, name="venues")]
    texts = {
        "san_francisco": (city.folder / "texts.csv", "text"),
        "dresden": (city.data / "photos/dresden/photos.csv.gz", "tags"),
    }
    if city.name in texts:
        path, field = texts[city.name]
        layers.append(gt.Text(located(gt.read_layer(path)), field, author="author"))
    return layers


def themed(city: City, layers: list[Any]) -> geopandas.GeoDataFrame:
    """The streets in metres, with their themes."""
    data = load_street_data(city.town.streets, layers)
    columns = find_themes(data).columns(data.graph)
    streets = geopandas.GeoDataFrame(
        columns, geometry=data.graph.streets.shapes(), crs=data.graph.streets.crs
    )
    return streets.to_crs(streets.estimate_utm_crs())


def has_theme(streets: geopandas.GeoDataFrame, disc: Any, accepted: str) -> bool:
    inside = streets.clip(disc)
    pattern = "|".join(word if len(word) > 4 else rf"\b{word}" for word in accepted.split("|"))
    for (name, words), metres in (
        inside.length.groupby([inside.gt_theme, inside.gt_theme_words]).sum().items()
    ):
        is_narrow = streets.length[streets.gt_theme == name].sum() <= 0.05 * streets.length.sum()
        if (
            metres >= inside.length.sum() / 4
            and is_narrow
            and re.search(pattern, ",".join(words.split(",")[:3]))
        ):
            return True
    return False


def known(cities: list[City]) -> None:
    rows = []
    for city in cities:
        words = [gt.street_words(city.town.streets, layer) for layer in items_of(city)]
        streets, places = themed(city, words), pd.read_csv(city.folder / "known_themes.csv")
        centres = geopandas.GeoSeries.from_xy(places.lon, places.lat, crs=4326).to_crs(streets.crs)
        missed, unreached = [], []
        for place, disc in zip(places.itertuples(), centres.buffer(places.radius_m), strict=True):
            found = gt.find_streets(place.phrase, city.town.streets, words, progress=gt.Progress(warn=len))
            lines = geopandas.GeoSeries(found.shapes(), crs=found.crs).to_crs(streets.crs)
            missed += [place.name] * (not has_theme(streets, disc, place.words))
            unreached += [place.name] * (
                not lines[lines.length.cumsum() - lines.length < 2000].intersects(disc).any()
            )
        rows.append(
            {
                "City": city.name,
                "Themes": streets.gt_theme.nunique(),
                "Segments with one": f"{streets.gt_theme.notna().mean():.1%}",
                "Places": len(places),
                "No theme": ", ".join(missed),
                "Not reached by search": ", ".join(unreached),
            }
        )
    print_table(rows)


def chance(cities: list[City]) -> None:
    """Shuffle the locations among the items. Then plant 60 posts on six quiet blocks in a row."""
    rng, rows = np.random.default_rng(0), []
    for city in cities:
        layers = items_of(city)
        shuffled = [
            replace(each, source=replace(each.source, geometry=rng.permutation(each.source.geometry)))
            for each in layers
        ]
        row = {"City": city.name, "Shuffled": f"{themed(city, shuffled).gt_theme.notna().mean():.2%}"}
        if city.name == "san_francisco":
            streets, texts = city.town.streets, layers[1].source
            blocks = np.flatnonzero(np.array(streets.texts("name")) == "35TH AVE")
            lines = geopandas.GeoSeries(streets.shapes()[blocks], blocks, streets.crs)
            lines = lines.to_crs(lines.estimate_utm_crs())
            lines = lines.loc[lines.centroid.y.sort_values().index[8:14]]
            spots = pd.concat([lines.interpolate(at, normalized=True) for at in np.linspace(0.1, 0.9, 10)])
            for n_authors in 60, 1:
                planted = {"text": ["origami"] * 60, "author": [f"new {n % n_authors}" for n in range(60)]}
                columns = {
                    name: np.array(texts.texts(name) + added, object) for name, added in planted.items()
                }
                xy = np.vstack([texts.centres(), spots.to_crs(texts.crs).get_coordinates()])
                found = themed(city, [replace(layers[1], source=gt.Layer("texts", xy, texts.crs, columns))])
                row[f"Blocks of 6 found, {n_authors} authors"] = (
                    f"{(found.gt_theme[lines.index] == 'Origami').sum()}"
                )
        rows.append(dict.fromkeys(rows[0] if rows else row, "") | row)
    print_table(rows)


def halves(cities: list[City]) -> None:
    """Split the authors, and the venues, at random. Two themes are the same if they share a leading word."""
    rng, rows = np.random.default_rng(0), []
    for city in cities:
        layers, sides = items_of(city), []
        for layer in layers:
            own = pd.Series(
                layer.source.texts("author") if layer.kind == "text" else [""] * len(layer.source)
            )
            codes = pd.factorize(own.where(own != "", "item " + own.index.astype(str)))[0]
            sides.append(rng.integers(2, size=len(codes))[codes])
        a, b = (
            themed(
                city,
                [
                    replace(x, source=x.source.take(side == half))
                    for x, side in zip(layers, sides, strict=True)
                ],
            )
            for half in (0, 1)
        )
        leading = [
            each.gt_theme_words.fillna("").map(lambda words: {*words.split(", ")[:3]} - {""})
            for each in (a, b)
        ]
        same = np.array([bool(x & y) for x, y in zip(*leading, strict=True)])
        in_a, in_b = a.gt_theme.notna(), b.gt_theme.notna()
        agreeing, lengths = a.length[same].sum(), a.length[in_a].sum() + a.length[in_b].sum()
        recurring, total = (
            a.gt_theme[kept].nunique() + b.gt_theme[kept].nunique() for kept in (same, in_a | in_b)
        )
        rows.append(
            {
                "City": city.name,
                "Themes that recur in the same place": f"{recurring} of {total}",
                "Themed length with the same theme": f"{2 * agreeing / lengths:.0%}",
                "Where both have a theme": f"{agreeing / a.length[in_a & in_b].sum():.0%}",
            }
        )
    print_table(rows)


def added_time(cities: list[City], clock: Callable[[], float]) -> None:
    """The stage that finds themes, beside the rest of a run from files. The better of two runs."""
    rows = []
    for city in (city for city in cities if city.name in ("san_francisco", "tokyo")):
        folder, runs = city.folder, []
        layers = [
            gt.Categories(folder / "venues.csv"),
            gt.Buildings(folder / "buildings.gpkg"),
            gt.Land(folder / "landuse.gpkg"),
        ]
        layers += [gt.Text(folder / "texts.csv", author="author")] * (city.name == "san_francisco")
        for _ in range(2):
            start = clock()
            result = gt.discover(folder / "streets.gpkg", layers, street_fields=["road_class"])
            middle = clock()
            # Fresh words, since the first ones remember their mentions.
            find_themes(replace(result.data, words=list(map(replace, result.words)))).columns(result.graph)
            runs.append((middle - start, clock() - middle))
        whole, themes = np.min(runs, axis=0)
        rows.append(
            {
                "City": city.name,
                "Run": f"{whole:.2f} s",
                "Themes": f"{themes:.2f} s",
                "They add": f"{themes / (whole - themes):.0%}",
            }
        )
    print_table(rows)


def main() -> None:
    parts = ("known", "chance", "halves", "time")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds san_francisco/, cities/ and photos/")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, for a busy machine")
    options = parser.parse_args()
    cities = [City(options.data, name) for name in CITIES]
    for part in (known, chance, halves):
        if part.__name__ in options.parts:
            part(cities)
    if "time" in options.parts:
        added_time(cities, time.process_time if options.cpu else time.perf_counter)


if __name__ == "__main__":
    main()
