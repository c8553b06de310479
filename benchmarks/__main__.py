"""Every speed figure of docs/performance.md, as Markdown tables. Run it on an idle machine.

    python -m benchmarks [PART ...] [--data FOLDER] [--old CHECKOUT] [--scale 0.05]

Parts that need the real data are left out unless --data names the folder with san_francisco/ and photos/.
The part `released` needs --old, a checkout of an earlier release.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.parts import Bench
from benchmarks.harness.processes import ROOT, CommandFailed, measure, module


class Part(NamedTuple):
    title: str
    run: Callable[[Bench], object]
    needs_data: bool = False
    # Whether it times processes that would otherwise compile their kernels on the clock.
    needs_warm_up: bool = False


def other(name: str, *arguments: object) -> None:
    print(measure(module(name, *arguments)).output, flush=True)


def words(bench: Bench) -> None:
    other(
        "words", bench.paper["texts.csv"], *([bench.data / "san_francisco/texts.csv"] if bench.data else [])
    )


PARTS = {
    "small": Part("Every algorithm on small real inputs", Bench.small, needs_data=True, needs_warm_up=True),
    "large": Part("Every algorithm at the paper's scale", Bench.large, needs_warm_up=True),
    "released": Part("Today beside an earlier release", Bench.released, needs_warm_up=True),
    "script": Part("The whole job beside a script", Bench.script, needs_warm_up=True),
    "join": Part("Assignment beside QGIS's join by nearest", Bench.join, needs_warm_up=True),
    "tenfold": Part("Ten times the input", Bench.tenfold, needs_warm_up=True),
    "sampler": Part("The sampler beside tomotopy", lambda b: other("sampler", "--scale", b.scale)),
    "short": Part(
        "The sampler on many short streets",
        lambda b: other("sampler", "--corpus", "short", "--sweeps", 30, "--scale", b.scale),
    ),
    "assign": Part("Assignment beside shapely", lambda b: other("assign", b.paper.city, "--scale", b.scale)),
    "files": Part("Files beside geopandas", lambda b: other("files", "--scale", b.scale / 2)),
    "words": Part("Text beside CountVectorizer", words),
    "osm": Part(
        "A metropolis's extract",
        lambda b: other("osm", b.data, "--cities", b.cities, "--buildings", round(1e6 * b.scale)),
        needs_data=True,
    ),
    "frontage": Part(
        "Frontage beside momepy, and Tokyo", lambda b: other("frontage", b.data), needs_data=True
    ),
    "walking": Part(
        "Footfall, and centrality beside cityseer", lambda b: other("walking", b.data), needs_data=True
    ),
    "categories": Part(
        "A million venues' categories", lambda b: other("categories", b.data, "--parts", "speed")
    ),
    "themes": Part(
        "The time that themes add", lambda b: other("themes", b.data, "--parts", "time"), needs_data=True
    ),
    "start": Part("Starting and compiling", Bench.start, needs_warm_up=True),
    "first": Part("The first map after an install", lambda b: other("first_map")),
    "report": Part("The report", lambda b: other("report")),
    "photos": Part(
        "Photos to vectors", lambda b: other("photos", b.data, "--parts", "speed", "limit"), needs_data=True
    ),
    "regression": Part("Regression beside exact SVR", lambda b: other("regression", b.data), needs_data=True),
    "locator": Part("The locator", lambda b: other("locator", b.data, "--parts", "speed"), needs_data=True),
    "recognition": Part(
        "Place recognition", lambda b: other("recognition", b.data, "--parts", "speed"), needs_data=True
    ),
    "rbm": Part("The belief network", lambda b: other("ghbdbn", b.data, "--parts", "rbm"), needs_data=True),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--data", type=lambda text: Path(text).resolve())
    parser.add_argument("--old", type=lambda text: Path(text).resolve(), metavar="CHECKOUT")
    parser.add_argument("--scale", type=float, default=1.0, help="of the generated city; 1 is the paper's")
    parser.add_argument(
        "--sweeps", type=int, default=50, help="of WM-LDA and the script on the generated city"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        default=(),
        metavar="ALGORITHM",
        help="for small and large; one that reads a model or words needs their maker too",
    )
    parser.add_argument(
        "--cities", type=Path, default=ROOT / ".envs" / "cities", help="keeps the generated inputs (1.2 GB)"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    return options


def main() -> None:
    options, begun = parse(), time.perf_counter()
    parts = {name: PARTS[name] for name in options.parts or PARTS}
    if not options.data and (left_out := [name for name, part in parts.items() if part.needs_data]):
        print(f"Left out, since there is no --data: {', '.join(left_out)}.\n")
        parts = {name: part for name, part in parts.items() if name not in left_out}
    if not options.old and parts.pop("released", None):
        print("Left out, since there is no --old: released.\n")
    steps = {f"{name}: {part.title}": part.run for name, part in parts.items()}
    if any(part.needs_warm_up for part in parts.values()):
        steps = {"Compiling": Bench.warm_up, **steps}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            options.data,
            options.cities.resolve(),
            Path(scratch),
            options.scale,
            options.sweeps,
            options.only,
            options.old,
        )
        for title, run in steps.items():
            print(f"## {title}\n", flush=True)
            start = time.perf_counter()
            try:
                run(bench)
            except CommandFailed as error:
                bench.failures.append(str(error))
                print("Failed; the reason is at the end.\n")
            print(
                f"({time.perf_counter() - start:.0f} s; {time.perf_counter() - begun:.0f} s so far)\n",
                flush=True,
            )
    if bench.failures:
        sys.exit("\n".join(bench.failures))


if __name__ == "__main__":
    main()
