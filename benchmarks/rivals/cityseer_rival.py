"""Reach and betweenness with cityseer. It imports nothing of GeoTopo, so any environment can run it.

    python benchmarks/rivals/cityseer_rival.py STREETS.gpkg

Prints the seconds of the centrality step, and from the file to the result. It asks for those two measures
only, on the graph of junctions, which is the smaller of cityseer's two.
"""

import sys
import time

import geopandas as gpd
from cityseer.metrics import networks
from cityseer.tools import io

start = time.perf_counter()
streets = gpd.read_file(sys.argv[1]).explode()
graph = io.nx_from_generic_geopandas(streets.to_crs(streets.estimate_utm_crs()))
nodes, _, structure = io.network_structure_from_nx(graph)
built = time.perf_counter()
networks.centrality_shortest(
    structure,
    nodes,
    distances=[800, 2000],
    closeness={"density": "1"},
    betweenness={"betweenness": "1"},
    cycles=False,
    postprocess={},
)
end = time.perf_counter()
print(end - built, end - start)
