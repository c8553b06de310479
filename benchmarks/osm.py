"""A metropolis's extract: read, and mapped, beside other tools. It needs pyrosm and osmium.

    python -m benchmarks.osm DATA [--buildings 1000000] [--parts read map extent]

Each figure is of a whole process, imports included. The extract is written once, from the real cities.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.harness.processes import ROOT, Measured, measure, module
from benchmarks.harness.tables import print_table

# Each takes the extract's path as sys.argv[1].
READERS = {
    "read_osm": "import geotopo_core as gt; gt.read_osm(sys.argv[1])",
    "streets_from_osm": "import geotopo_core as gt; gt.streets_from_osm(sys.argv[1])",
    "pyrosm": "from benchmarks.rivals.osm_rival import read; read(sys.argv[1])",
    "pyosmium, the buildings alone": """
import osmium, shapely
from osmium.filter import EntityFilter, KeyFilter
wkb, areas = osmium.geom.WKBFactory(), osmium.FileProcessor(sys.argv[1]).with_areas()
areas = areas.with_filter(EntityFilter(osmium.osm.AREA)).with_filter(KeyFilter("building"))
areas = (area for area in areas if area.num_rings()[0])
rows = [(wkb.create_multipolygon(area), area.tags["building"], area.tags.get("height")) for area in areas]
shapely.from_wkb([row[0] for row in rows])
""",
    "GDAL, the buildings alone": """
import pyogrio
pyogrio.read_dataframe(sys.argv[1], layer="multipolygons", columns=["building", "other_tags"], use_arrow=True)
""",
}
MAP = "import geotopo_core as gt; gt.discover(sys.argv[1]).to_file(sys.argv[2])"
# A strip from the west of the first city, where the smallest extract has streets too.
CUT = "import geotopo_core as gt; gt.read_osm(sys.argv[1], (9.9, 9.99, 10.0, 10.015))"
PARTS = ("read", "map", "extent")


def python(code: str, *arguments: Path) -> Measured:
    return measure([sys.executable, "-c", f"import sys\n{code}", *map(str, arguments)])


def extract(data: Path, folder: Path, buildings: int) -> Path:
    path = folder / f"metropolis-{buildings}.osm.pbf"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        measure(module("inputs.metropolis", data, path, buildings))
    return path


def compare(times: dict[str, Measured]) -> None:
    ours = next(iter(times.values())).seconds
    print_table(
        [{"": name, "Time, memory": one, "Ratio": f"{one.seconds / ours:.1f}"} for name, one in times.items()]
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--buildings", type=int, default=1_000_000)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--cities", type=Path, default=ROOT / ".envs" / "cities", help="keeps the extracts")
    options = parser.parse_args()
    data, folder = options.data.resolve(), options.cities.resolve()
    tenth, whole = (extract(data, folder, count) for count in (options.buildings // 10, options.buildings))
    with tempfile.TemporaryDirectory() as scratch:
        # So that no timing includes compiling.
        python(MAP if "map" in options.parts else CUT, tenth, Path(scratch, "first.gpkg"))
        if "read" in options.parts:
            compare({name: python(code, whole) for name, code in READERS.items()})
        if "map" in options.parts:
            ours, theirs, small = (Path(scratch, f"{name}.gpkg") for name in ("ours", "theirs", "small"))
            compare(
                {
                    "discover, to a styled layer": python(MAP, whole, ours),
                    "The same, for a tenth of the buildings": python(MAP, tenth, small),
                    "pyrosm, geopandas and scikit-learn": measure(module("rivals.osm_rival", whole, theirs)),
                }
            )
        if "extent" in options.parts:
            compare(
                {"An extent of the tenth": python(CUT, tenth), "The same of the whole": python(CUT, whole)}
            )


if __name__ == "__main__":
    main()
