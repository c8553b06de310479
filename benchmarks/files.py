"""Reading and writing layers, beside geopandas and pandas: python -m benchmarks.files"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import pandas
import shapely

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from geotopo_core.io.tables import located


def posts(count: int, rng: np.random.Generator) -> gt.Layer:
    words = np.array(["".join(rng.choice(list("aeioulmnrst"), 6)) for _ in range(5000)], object)
    texts = np.array([" ".join(row) for row in rng.choice(words, (count, 10))], object)
    xy = (rng.random((count, 2)) / 10 + [24.9, 60.1]).round(6)
    return gt.Layer("posts", xy, "EPSG:4326", {"text": texts, "author": rng.integers(9999, size=count)})


def streets(count: int, rng: np.random.Generator) -> gt.Layer:
    lines = shapely.linestrings(rng.random((count, 1, 2)) / 10 + rng.random((count, 4, 2)) / 1000)
    return gt.Layer(
        "streets", lines, "EPSG:4326", {"road_class": rng.choice(["main", "local"], count).astype(object)}
    )


def best_of_two(call: Callable[[], object], clock: Callable[[], float]) -> float:
    times = []
    for _ in range(2):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def compare(folder: Path, scale: float, clock: Callable[[], float]) -> None:
    rng = np.random.default_rng(0)
    texts, lines = posts(int(750_000 * scale), rng), streets(int(250_000 * scale), rng)
    shares = {f"gt_p{number}": rng.random(len(lines)).round(6) for number in range(1, 56)}
    typed = replace(lines, columns={**lines.columns, **shares})
    frame = geopandas.GeoDataFrame(dict(typed.columns), geometry=typed.geometry, crs=typed.crs)
    for name, layer in {
        "posts.gpkg": texts,
        "posts.parquet": texts,
        "streets.gpkg": lines,
        "streets.shp": lines,
    }.items():
        gt.write_layer(layer, folder / name)
    gt.write_layer(lines.take(np.arange(len(lines) // 5)), folder / "streets.geojson")
    lon, lat = texts.centres().T
    pandas.DataFrame({"lon": lon, "lat": lat, **texts.columns}).to_csv(folder / "posts.csv", index=False)

    def their_reading(path: Path, use_arrow: bool) -> object:
        if path.suffix == ".csv":
            table = pandas.read_csv(path, engine="pyarrow" if use_arrow else "c")
            return geopandas.GeoDataFrame(table, geometry=geopandas.points_from_xy(table.lon, table.lat))
        if path.suffix == ".parquet":
            with path.open("rb") as file:
                return geopandas.read_parquet(file)
        return geopandas.read_file(path, use_arrow=use_arrow)

    def row(job: str, ours: Callable[[], object], theirs: Callable[..., object]) -> dict[str, str]:
        seconds = best_of_two(ours, clock)
        cells = {"job": job, "GeoTopo": f"{seconds:.2f} s"}
        for name, use_arrow in {"geopandas by default": False, "geopandas with pyarrow": True}.items():
            took = best_of_two(partial(theirs, use_arrow=use_arrow), clock)
            cells[name] = f"{took:.2f} s ({took / seconds:.1f}x)"
        return cells

    def our_reading(path: Path) -> object:
        return located(gt.read_layer(path))

    files = [path for path in sorted(folder.iterdir()) if path.suffix not in (".cpg", ".dbf", ".prj", ".shx")]
    rows = [
        row(f"read {path.name}", partial(our_reading, path), partial(their_reading, path)) for path in files
    ]
    new, again = (folder / f"{number}.gpkg" for number in range(6)), folder / "0.gpkg"
    rows += [
        row(
            "write streets with 55 shares",
            lambda: gt.write_layer(typed, next(new)),
            lambda use_arrow: frame.to_file(next(new), use_arrow=use_arrow),
        ),
        row(
            "write them over an earlier output",
            partial(gt.write_layer, typed, again),
            partial(frame.to_file, again),
        ),
    ]
    print_table(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is 750,000 posts and 250,000 streets")
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, for a busy machine")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), options.scale, time.process_time if options.cpu else time.perf_counter)
