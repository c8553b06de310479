"""How well venue categories are understood, and what that costs.

    python -m benchmarks.categories DATA [--parts dresden lists speed] [--cpu]

- dresden: the city's commonest categories are replaced by model-written names and codes, and the others are
  left out of every run. The figure is the F1, by length, of a use against the run with English categories.
- lists: the share of each list in DATA/categories that gets a group or is knowingly no venue.
- speed: reading a million venues with 5,000 categories. Run it on an earlier release too.
"""

import argparse
import csv
import gzip
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.cities import City
from geotopo_core.defaults.osm import PLACE_GROUPS

TRANSLATIONS = Path(__file__).with_name("inputs") / "dresden_categories.csv"


def dresden(data: Path) -> None:
    town = City(data, "dresden").town
    with TRANSLATIONS.open(encoding="utf-8") as file:
        names = {row["category"]: row for row in csv.DictReader(file)}
    places = town.places.take(np.isin(town.places.texts("category"), list(names)))

    def run(column: str) -> gt.Result:
        categories = np.array([names[name][column] for name in places.texts("category")], object)
        venues = gt.Categories(replace(places, columns={**places.columns, "category": categories}))
        return gt.discover(town.streets, [venues, gt.Buildings(town.buildings), gt.Land(town.land)])

    english, rows = run("category"), []
    lengths = english.graph.counted_lengths
    for column in ("German", "Spanish", "Japanese", "NACE"):
        found, row = run(column).street_uses, {"Categories": column}
        for uses in (["shopping"], ["nightlife"], ["shopping", "nightlife"]):
            right, given = np.isin(english.street_uses, uses), np.isin(found, uses)
            row[" or ".join(uses)] = (
                f"{2 * lengths[right & given].sum() / (lengths @ right + lengths @ given):.2f}"
            )
        rows.append(row)
    print_table(rows)


def read_lists(data: Path) -> dict[str, list[str]]:
    """Return the finest classes of each list, as codes and as titles."""

    def rows(name: str) -> list[dict[str, str]]:
        with gzip.open(data / "categories" / f"{name}.csv.gz", "rt", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    fields = (
        "New Primary Category",
        "Old Primary Category",
        "New Basic Level Category",
        "New Primary Hierarchy",
    )
    lists = {f"Overture: {field}": [row[field] for row in rows("overture")] for field in fields}
    for name, digits in ("isic4", 4), ("naics2017", 6), ("naics2022", 6):
        classes = [pair for row in rows(name) if len((pair := list(row.values()))[0]) == digits]
        lists |= {f"{name} codes": [c[0] for c in classes], f"{name} titles": [c[1] for c in classes]}
    nace = [row for row in rows("nace2") if row["level"] == "4" and row["language"] != "ru"]
    lists["nace2 codes"] = [row["code"] for row in nace]
    for row in nace:
        lists.setdefault(f"nace2 titles: {row['language']}", []).append(row["name"])
    return {name: sorted(set(values) - {""}) for name, values in lists.items()}


def lists(data: Path) -> None:
    rows = []
    for name, values in read_lists(data).items():
        layer = gt.Layer(
            "venues", np.zeros((len(values), 2)), "EPSG:4326", {"category": np.array(values, object)}
        )
        groups = gt.category_table(gt.Categories(layer)).texts("group")
        rows.append(
            {
                "List": name,
                "Classes": len(values),
                "Understood": f"{1 - groups.count('unknown') / len(groups):.1%}",
            }
        )
    print_table(rows)


def speed(clock: Callable[[], float], n_rows: int = 1_000_000) -> None:
    rng, rows = np.random.default_rng(0), []
    xy = rng.uniform(0, 0.3, (n_rows, 2)) + np.array([13.6, 51.0])
    names = np.array([f"Venue {number}" for number in rng.integers(0, 5 * n_rows, n_rows)], object)
    with TRANSLATIONS.open(encoding="utf-8") as file:
        german = [row["German"] for row in csv.DictReader(file)]
    english = [tag.partition("=")[2] for tag in PLACE_GROUPS if "*" not in tag]
    for label, nouns, has_names in (
        ("English", english, False),
        ("English, named", english, True),
        ("German, named", german, True),
    ):
        categories = np.array(
            [f"{label[0]}{len(rows)}x{n} {nouns[n % len(nouns)]}" for n in range(5000)], object
        )
        columns = {"category": categories[rng.integers(0, 5000, n_rows)]} | (
            {"name": names} if has_names else {}
        )
        venues, start = gt.Categories(gt.Layer("venues", xy, "EPSG:4326", columns)), clock()
        venues.large_sites(venues.read(gt.Progress()))
        rows.append({"Categories": label, "Seconds": f"{clock() - start:.2f}"})
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", default=["dresden", "lists", "speed"])
    parser.add_argument("--cpu", action="store_true", help="measure CPU time in place of wall time")
    options = parser.parse_args()
    if "dresden" in options.parts:
        dresden(options.data)
    if "lists" in options.parts:
        lists(options.data)
    if "speed" in options.parts:
        speed(time.process_time if options.cpu else time.perf_counter)


if __name__ == "__main__":
    main()
