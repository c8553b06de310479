"""Write an OpenStreetMap extract of any size, by laying the real cities side by side again and again.

python -m benchmarks.inputs.metropolis DATA OUTPUT.osm.pbf BUILDINGS
"""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import osmium
import shapely

import geotopo_core as gt
from geotopo_core.defaults.osm import PLACE_GROUPS, ROAD_CLASSES

CITIES = ("cities/tokyo", "san_francisco", "cities/oakland", "cities/amsterdam", "cities/dresden")
_TAG_OF = {tag.partition("=")[2]: tag for tag in PLACE_GROUPS}
_HIGHWAYS = {"arterial": "primary", "collector": "tertiary", "freeway": "motorway"}
_USES = ("yes", "yes", "yes", "house", "apartments", "retail")
# The metropolis is a grid of such squares, in degrees, near the equator.
_SQUARE, _COLUMNS = 0.25, 3


def escaped(text: str) -> str:
    """For OPL, osmium's format of one element a line."""
    return "".join(letter if letter.isalnum() else f"%{ord(letter):x}%" for letter in text)


def features(folder: Path) -> Iterator[tuple[str, np.ndarray, list[str]]]:
    """Each layer's name, shapes and tags. Buildings get addresses, as in a real extract."""
    buildings = gt.read_layer(folder / "buildings.gpkg")
    tags = [
        f"building={_USES[row % 6]},addr:housenumber={row % 300},addr:street=Street{row // 40}"
        + (f",height={height:.1f}" if height > 0 else "")
        for row, height in enumerate(buildings.numbers("height").tolist())
    ]
    yield "buildings", buildings.shapes(), tags
    streets = gt.read_layer(folder / "streets.gpkg")
    tags = [
        f"highway={kind if kind in ROAD_CLASSES else _HIGHWAYS.get(kind, 'residential')}"
        + (f",name={escaped(name)}" if name else "")
        for name, kind in zip(streets.texts("name"), streets.texts("road_class"), strict=True)
    ]
    yield "streets", streets.shapes(), tags
    land = gt.read_layer(folder / "landuse.gpkg")
    yield "land", land.shapes(), [f"landuse={escaped(use)}" for use in land.texts("landuse")]
    table = gt.read_layer(folder / "venues.csv")
    points = shapely.points(table.numbers("lon"), table.numbers("lat"))
    kinds = (kind.replace(" ", "_") for kind in table.texts("category"))
    yield "venues", points, [_TAG_OF.get(kind, f"shop={escaped(kind)}") for kind in kinds]


class Writer:
    """Shapes that share a vertex share its node, and a polygon with holes is a relation."""

    def __init__(self, nodes: IO[str], ways: IO[str], relations: IO[str]) -> None:
        self._files = nodes, ways, relations
        self._node, self._way, self._relation = 1, itertools.count(1), itertools.count(1)

    def add(self, shapes: np.ndarray, tags: list[str]) -> None:
        nodes, ways, relations = self._files
        parts, row = shapely.get_parts(shapes, return_index=True)
        dimension = shapely.get_dimensions(parts[0])
        lines, part = (
            shapely.get_rings(parts, return_index=True) if dimension == 2 else (parts, range(len(parts)))
        )
        xy, line = shapely.get_coordinates(lines, return_index=True)
        if dimension == 0:
            numbered = enumerate(zip(xy.tolist(), row.tolist(), strict=True), self._node)
            nodes.writelines(
                f"n{node} v1 T{tags[own]} x{x:.7f} y{y:.7f}\n" for node, ((x, y), own) in numbered
            )
            self._node += len(xy)
            return
        _, first, which = np.unique(xy.round(7) @ [1, 1j], return_index=True, return_inverse=True)
        numbered = enumerate(xy[np.sort(first)].tolist(), self._node)
        nodes.writelines(f"n{node} v1 x{x:.7f} y{y:.7f}\n" for node, (x, y) in numbered)
        refs = [f"n{node}" for node in (self._node + first.argsort().argsort()[which]).tolist()]
        self._node += len(first)
        spans = itertools.pairwise(np.searchsorted(line, range(len(lines) + 1)).tolist())
        for one, group in itertools.groupby(zip(part, spans, strict=True), lambda pair: pair[0]):
            rings = [(next(self._way), ",".join(refs[start:stop])) for _, (start, stop) in group]
            own = tags[row[one]]
            ways.writelines(f"w{way} v1 T{own * (len(rings) == 1)} N{ring}\n" for way, ring in rings)
            if len(rings) > 1:
                members = ",".join(f"w{way}@{'inner' if n else 'outer'}" for n, (way, _) in enumerate(rings))
                relations.write(f"r{next(self._relation)} v1 Ttype=multipolygon,{own} M{members}\n")


def write(data: Path, output: Path, buildings: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{kind}.opl") for kind in ("nodes", "ways", "relations")]
        files = [path.open("w", encoding="utf-8") for path in paths]
        writer = Writer(*files)
        for square, city in enumerate(itertools.cycle(CITIES)):
            if buildings <= 0:
                break
            for name, shapes, tags in features(data / city):
                x, y = shapely.bounds(shapes)[:, :2].T
                if name == "buildings":
                    # The last city is cut, so that the count comes out.
                    east = np.sort(x)[min(buildings, len(x)) - 1]
                    buildings -= np.count_nonzero(x <= east)
                    middle = np.array([np.median(x), np.median(y)])
                    scale = [np.cos(np.radians(middle[1])), 1]
                    shift = 10 + _SQUARE * np.array(divmod(square, _COLUMNS)) - middle * scale
                rows = np.flatnonzero(x <= east)
                moved = shapely.set_coordinates(
                    shapes[rows], shapely.get_coordinates(shapes[rows]) * scale + shift
                )
                writer.add(moved, [tags[row] for row in rows])
        for file in files:
            file.close()
        draft = output.with_name(f"draft-{output.name}")
        with osmium.SimpleWriter(str(draft), overwrite=True) as pbf:
            for path in paths:
                osmium.apply(str(path), pbf)
        draft.replace(output)


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
